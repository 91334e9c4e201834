// A child of fork() has only the thread that called it. If the others had no work, nothing is lost,
// and their owners start new ones on demand. Otherwise no thread ever starts in the child.
//
// before_fork() raises is_forking_ and then looks whether any thread is awake. One that wakes says
// so and then looks at is_forking_. One of them sees the other, so no turn begins unnoticed.

#include <chrono>
#include <thread>

#include <galpi/job/detail/job_node.hpp>

#include "core/process_state.hpp"
#include "core/thread_record.hpp"
#include "exit_handler.hpp"
#include "runtime.hpp"

namespace galpi::detail {
namespace {

// A thread is still awake for a moment after its last coroutine has ended, and for longer on a busy
// machine. While there are coroutines, it may just as well be at work, and the fork for an exec.
constexpr std::chrono::milliseconds patience_without_coroutines{2000};
constexpr std::chrono::milliseconds patience_with_coroutines{50};
constexpr std::chrono::microseconds pause_during_fork{100};

bool has_coroutines() noexcept {
  Roots& roots = process_state().roots;
  const std::lock_guard lock(roots.lock);
  bool has_any = !roots.jobless.empty();
  for (JobNode* job = roots.jobs.front(); job && !has_any; job = roots.jobs.after(*job)) {
    job->look_inside(
        [&](const auto& children) { has_any = !job->is_bodiless || !children.empty(); });
  }
  return has_any;
}

}  // namespace

void Runtime::on_wake() noexcept {
  std::atomic<bool>& is_awake = this_thread_record().is_awake;
  for (is_awake = true; is_forking_; is_awake = true) {
    is_awake = false;
    while (is_forking_) std::this_thread::sleep_for(pause_during_fork);
  }
  renew_exit_handler_if_due();
}

bool Runtime::has_work_for_threads() noexcept {
  bool has_work = false;
  process_state().for_each_thread(
      [&](const ThreadRecord& thread) { has_work |= thread.host == this && thread.is_awake; });
  for_each_owner([&](ThreadOwner& owner) { has_work = has_work || owner.has_queued_work(); });
  return has_work;
}

// If it returns true, is_forking_ is raised.
bool Runtime::wait_until_idle() noexcept {
  if (has_lost_threads_ || this_thread_record().host == this) return false;
  for (const auto began = std::chrono::steady_clock::now();;) {
    is_forking_ = true;
    const bool has_work = has_work_for_threads();
    bool has_timers = false;
    for_each_owner([&](const ThreadOwner& owner) {
      has_timers |= owner.clock() && owner.clock()->peek_deadline() != Instant::max();
    });
    if (has_timers || !has_work) return !has_timers;
    is_forking_ = false;
    const auto waited = std::chrono::steady_clock::now() - began;
    if (waited >= patience_without_coroutines) return false;
    if (waited >= patience_with_coroutines && has_coroutines()) return false;
    std::this_thread::sleep_for(2 * pause_during_fork);
  }
}

void Runtime::before_fork() noexcept {
  unlock_process_after_fork(
      false);  // Another copy may have locked it, and this one's threads need it.
  fork_mutex_.lock();
  was_idle_at_fork_ = wait_until_idle();
  making_mutex_.lock();
  mutex_.lock();
  lock_exit_handler();
  lock_process_for_fork();
}

void Runtime::after_fork(bool is_child) noexcept {
  unlock_process_after_fork(is_child);
  unlock_exit_handler(is_child);
  mutex_.unlock();
  making_mutex_.unlock();
  if (is_child) {
    bool was_idle = was_idle_at_fork_;
    for_each_owner([&](ThreadOwner& owner) { was_idle = owner.forget_threads() && was_idle; });
    has_lost_threads_ = !was_idle;
    has_standard_threads_ = false;
    ThreadRecord& self = this_thread_record();
    self.has_lost_pool = self.has_lost_pool || self.host == this;
  }
  is_forking_ = false;
  fork_mutex_.unlock();
}

}  // namespace galpi::detail
