#include <galpi/sync/condition_variable.hpp>

#include <string>

#include <galpi/core/errors.hpp>
#include <galpi/job/cancellation.hpp>

#include "released_lock.hpp"

namespace galpi {
namespace detail {
namespace {

/// Joins the queue, and only then releases the lock, so that it misses no notification.
class Notification final : public QueuedWaiter {
 public:
  Notification(WaitQueue& waiters, Permit& guard) noexcept : waiters_(waiters), guard_(guard) {}
  Notification(const Notification&) = delete;
  ~Notification() { pass_on(); }

  bool suspend(Caller caller) noexcept {
    if (caller.check()) return true;
    waiters_.lock();
    const bool suspends = waiters_.wait(*this, caller);
    waiters_.unlock();
    guard_.release();
    return suspends;
  }
  void resume() const noexcept {}

  [[nodiscard]] bool is_sole() const noexcept { return has_sole_notification_; }
  void make_sole() noexcept { has_sole_notification_ = true; }
  void consume() noexcept { has_sole_notification_ = false; }
  void pass_on() noexcept {
    if (std::exchange(has_sole_notification_, false)) notify_first(waiters_);
  }

 private:
  void on_cancel() noexcept override {
    waiters_.lock();
    waiters_.withdraw(*this);
    waiters_.unlock();
    commit(Resumption::cancelled);
  }
  void on_lost() noexcept override { pass_on(); }
  [[nodiscard]] std::string describe() const override { return "a condition variable"; }

  WaitQueue& waiters_;
  Permit& guard_;
  bool has_sole_notification_ = false;
};

}  // namespace

void notify_first(WaitQueue& waiters) noexcept {
  WaitQueue::Woken woken;
  waiters.lock();
  while (woken.empty() && !waiters.empty()) waiters.claim_front(woken);
  if (QueuedWaiter* const first = woken.front()) static_cast<Notification*>(first)->make_sole();
  waiters.unlock_and_wake(woken);
}

void require_held(const Permit& guard) {
  if (guard) return;
  throw Misuse(
      "ConditionVariable::wait() needs a guard that holds its lock. Take one with `auto guard = "
      "co_await mutex.lock();`, and give each waiter its own");
}

Task<> wait_for_notification(std::shared_ptr<WaitQueue> waiters, Permit& guard) {
  require_held(guard);
  ReleasedLock lock(guard);
  Task<> retaking = lock.retake();  // Made while a lack of memory still leaves the lock held.
  Notification notification(*waiters, guard);
  const Result<> notified = co_await outcome_of(notification);
  if (!guard) co_await retaking;
  co_await unwrap(notified);
  if (notification.is_sole() && lock.keep_notification(waiters)) notification.consume();
}

}  // namespace detail

ConditionVariable::ConditionVariable() : waiters_(std::make_shared<detail::WaitQueue>()) {}

ConditionVariable::~ConditionVariable() {
  if (waiters_->close()) return;
  abort_on_misuse(
      "a ConditionVariable was destroyed while it was waited for. Declare it outside the scope "
      "whose coroutines use it");
}

void ConditionVariable::notify_one() noexcept { detail::notify_first(*waiters_); }

void ConditionVariable::notify_all() noexcept {
  detail::WaitQueue& waiters = *waiters_;
  detail::WaitQueue::Woken woken;
  waiters.lock();
  waiters.claim_all(woken);
  waiters.unlock_and_wake(woken);
}

}  // namespace galpi
