// How jobs tell a blocked thread that it is their turn.

#include "job_watch.hpp"

#include <algorithm>
#include <memory>
#include <new>
#include <utility>

#include <galpi/core/waiter.hpp>

#include "blocking.hpp"
#include "job_extras.hpp"

namespace galpi::detail {
namespace {

/// Times a job out on its own executor.
class LateTimeout final : public Runnable, public Pooled {
 public:
  explicit LateTimeout(JobNode& job, Context context) noexcept
      : job_(Ref<JobNode>::share(&job)), context_(std::move(context)) {}

  void run() noexcept override {
    const std::unique_ptr<LateTimeout> self(this);
    job_->time_out_if_overdue();
  }

 private:
  Ref<JobNode> job_;
  Context context_;  // Keeps the executor.
};

}  // namespace

bool JobWatch::is_closed() noexcept {
  const std::lock_guard lock(mutex_);
  return is_closed_;
}

void JobWatch::open(JobNode& awaited) noexcept {
  retain();
  if (awaited.add_listener(*this, JobEvent::completion)) return;
  has_completed_ = true;
  release();
}

void JobWatch::close(JobNode& awaited) noexcept {
  stop();
  reader_ = nullptr;
  std::unique_lock lock(mutex_);
  is_closed_ = true;
  const News unread = std::move(news_);
  const std::optional<Dispatcher> loop = std::exchange(loop_, std::nullopt);
  lock.unlock();
  if (awaited.remove_listener(*this)) release();
}

bool JobWatch::has_completed() noexcept {
  const std::lock_guard lock(mutex_);
  return has_completed_;
}

bool JobWatch::has_news() noexcept {
  const std::lock_guard lock(mutex_);
  return has_any_news();
}

bool JobWatch::has_any_news() const noexcept {
  return has_completed_ || !news_.dispatched.empty() || !news_.also_awaited.empty();
}

JobWatch::News JobWatch::take_news() noexcept {
  const std::lock_guard lock(mutex_);
  return std::exchange(news_, {});
}

void JobWatch::sleep_until(Instant time) noexcept {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, time, [this] { return has_any_news(); });
}

void JobWatch::report_on(Dispatcher loop, Reader& reader) noexcept {
  reader_ = &reader;
  const std::lock_guard lock(mutex_);
  loop_ = std::move(loop);
  if (has_any_news()) wake();
}

void JobWatch::remind_at(Instant time) noexcept try {
  stop();
  TimerQueue& timers = loop_->executor().timers();
  if (timers.is_virtual()) return;  // It would move the clock.
  static_cast<void>(Timer::start(timers, time - timers.now()));
} catch (const std::exception&) {
  // News still comes.
}

void JobWatch::tell(std::vector<Ref<JobNode>>& list, JobNode& job) noexcept try {
  const std::lock_guard lock(mutex_);
  if (is_closed_) return;
  list.push_back(Ref<JobNode>::share(&job));
  wake();
} catch (const std::bad_alloc&) {
  // The next survey finds it.
}

// Under mutex_. The loop stays open for as long as this does, so it only queues.
void JobWatch::wake() noexcept {
  if (!loop_) return changed_.notify_one();
  if (std::exchange(is_queued_, true)) return;
  retain();
  loop_->executor().dispatch(*this, DispatchReason::resumed);
}

void JobWatch::on_job_event(HeldLock& job_lock) noexcept {
  job_lock.release();
  const auto self = Ref<JobWatch>::adopt(this);
  const std::lock_guard lock(mutex_);
  has_completed_ = true;
  wake();
}

void JobWatch::run() noexcept {
  const auto self = Ref<JobWatch>::adopt(this);
  mutex_.lock();
  is_queued_ = false;
  mutex_.unlock();
  if (reader_) reader_->read_news();
}

void JobWatch::fire(HeldLock& timers_lock, bool /*closed*/) noexcept {
  const auto self = Ref<JobWatch>::share(this);
  timers_lock.release();
  const std::lock_guard lock(mutex_);
  wake();
}

void JobNode::add_watch(JobWatch& watch) {
  std::vector<Ref<JobWatch>>& watches = extras().watches;
  const std::lock_guard lock(lock_);
  if (std::ranges::find(watches, &watch, &Ref<JobWatch>::get) == watches.end()) {
    if (watches.size() == watches.capacity())
      std::erase_if(watches, [](const auto& old) { return old->is_closed(); });
    watches.push_back(Ref<JobWatch>::share(&watch));
  }
  set_flag(watched);
}

void JobNode::share_watches_with(JobNode& other) noexcept try {
  const JobExtras* const existing = existing_extras();
  if (!existing) return;
  std::unique_lock lock(lock_);
  const std::vector<Ref<JobWatch>> watches = existing->watches;
  lock.unlock();
  const Context others = other.context_while_incomplete();
  for (const Ref<JobWatch>& watch : watches) {
    if (watch->is_closed()) continue;
    const bool is_alike = others.executor() == &executor();
    if (is_alike) other.add_watch(*watch);
    if (!is_alike || other.parent_ != this) watch->tell_also_awaited(other);
  }
} catch (const std::bad_alloc&) {
  // The next survey finds it.
}

void JobNode::dispatch_watched(DispatchReason reason) noexcept {
  const auto self = Ref<JobNode>::share(this);
  if (renew_stale_ticket()) {
    on_stale_ticket();
  } else if (!queue_if_giving_way(reason)) {
    enqueue(reason);
  }
  JobExtras* const existing = existing_extras();
  const std::lock_guard lock(lock_);
  if (existing) std::erase_if(existing->watches, [](const auto& old) { return old->is_closed(); });
  if (existing && !existing->watches.empty()) {
    for (const Ref<JobWatch>& watch : existing->watches) watch->tell_dispatched(*this);
  } else if (!has_stale_ticket()) {
    set_flag(watched, false);
  }
}

bool JobNode::take_turn() noexcept {
  try {
    extras().stale_ticket.add(*this);
  } catch (const std::bad_alloc&) {
    return false;  // The next survey finds it again.
  }
  retain();  // For the queue, which may come to the stale ticket at once.
  lock_.lock();
  const bool is_taken = make_ticket_stale();
  if (is_taken) {
    set_flag(watched);
    keep_context();
  }
  lock_.unlock();
  if (!is_taken) on_stale_ticket();
  return is_taken;
}

void JobNode::on_stale_ticket() noexcept {
  existing_extras()->stale_ticket.remove();
  release();
}

// Cancelling runs users' callbacks, which have no place in the middle of the code that blocks.
bool JobNode::put_off_timeout(CancelReason* reason) noexcept try {
  if (is_watched()) return false;
  const Context context = context_while_incomplete();
  if (!context.executor()) return false;
  JobExtras& own = extras();
  auto* const later = new LateTimeout(*this, context);
  lock_.lock();
  if (!has(overdue)) own.overdue_reason = Ref<CancelReason>::share(reason);
  set(overdue);
  lock_.unlock();
  context.executor()->dispatch(*later, DispatchReason::resumed);
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

void JobNode::time_out_if_overdue() noexcept {
  if (has(overdue)) cancel_with(nullptr, timed_out, existing_extras()->overdue_reason.get());
}

Ref<ThreadWork> JobNode::thread_work() noexcept {
  const JobExtras* const existing = existing_extras();
  if (!existing) return {};
  const std::lock_guard lock(lock_);
  return existing->thread_work;
}

void JobNode::set_thread_work(ThreadWork& work) noexcept try {
  JobExtras& own = extras();
  notice_thread_work(work);
  auto replaced = Ref<ThreadWork>::share(&work);
  const std::lock_guard lock(lock_);
  std::swap(own.thread_work, replaced);
  for (const Ref<JobWatch>& watch : own.watches) watch->tell_dispatched(*this);
} catch (const std::bad_alloc&) {
  // The work is then left to the loop's other threads.
}

void JobNode::add_dependency(JobNode& other) {
  JobExtras& own = extras();
  const std::lock_guard lock(lock_);
  own.dependencies.push_back(Ref<JobNode>::share(&other));
}

// The caller has a share of `other`.
void JobNode::remove_dependency(const JobNode& other) noexcept {
  JobExtras* const existing = existing_extras();
  if (!existing) return;
  const std::lock_guard lock(lock_);
  const auto found = std::ranges::find(existing->dependencies, &other, &Ref<JobNode>::get);
  if (found != existing->dependencies.end()) existing->dependencies.erase(found);
}

JobNode::Activity JobNode::look_around(std::vector<Ref<JobNode>>& related) {
  bool is_in_scope = is_in_outer_scope();
  bool has_children = false;
  bool is_idle = false;
  look_inside([&](const IntrusiveList<JobNode>& all) {
    if (const JobExtras* const existing = existing_extras()) {
      related.insert(related.end(), existing->dependencies.begin(), existing->dependencies.end());
    }
    // Youngest first, so that a stack gives the oldest first.
    for (JobNode* child = all.back(); child; child = all.before(*child)) {
      related.push_back(Ref<JobNode>::share(child));
      is_in_scope = is_in_scope || (child->is_scope && child->presence() != Presence::idle);
      has_children = true;
    }
    is_idle = !has(completed) && presence() == Presence::idle;
  });
  if (is_idle) return Activity::none;
  if (is_queued()) return Activity::queued;
  if (has(body_done)) return has_children ? Activity::none : Activity::outside;
  if (is_in_scope || is_bodiless || !has(started)) return Activity::none;
  if (!wait_state().pin()) return Activity::outside;

  const auto unpin = [](WaitState* state) { state->unpin(); };
  const std::unique_ptr<WaitState, decltype(unpin)> pinned(&wait_state());
  if (std::vector<JobNode*> awaited; waiter()->list_awaited(awaited)) {
    for (JobNode* job : awaited) related.push_back(Ref<JobNode>::share(job));
    return Activity::none;
  }
  if (waiter()->is_timed()) return Activity::timed;
  return waiter()->is_external() ? Activity::outside : Activity::none;
}

}  // namespace galpi::detail
