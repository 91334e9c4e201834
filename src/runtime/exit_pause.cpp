#include "exit_pause.hpp"

#include <cstdio>
#include <new>
#include <utility>

#include <galpi/core/detail/observer.hpp>
#include <galpi/job/detail/job_node.hpp>
#include <galpi/support/lifetime.hpp>

#include "core/process_state.hpp"
#include "core/thread_record.hpp"
#include "job/blocking.hpp"

namespace galpi::detail {
namespace {

constexpr std::chrono::milliseconds pause_between_looks{20};

// A blocking call may never return, as when it reads the terminal.
constexpr std::chrono::milliseconds patience_with_io{100};

// The exiting thread is taken to be waiting if it blocks, or polls, for two periods. If it
// works, sleeps, writes or waits for a job, it may still be waiting, but gets much longer.
constexpr std::chrono::seconds stall_period{1};
constexpr std::chrono::milliseconds most_cpu_time_of_polling{100};
constexpr std::chrono::seconds longest_busy_exit{30};

// The exiting thread, or one that is in the turn of a needed coroutine.
constinit thread_local bool works_for_exit = false;

// The main thread only waits for exit() itself to end the process.
bool may_be_joined(const ThreadRecord& thread) noexcept { return !thread.is_main && !thread.host; }

bool is_caller_needed() noexcept {
  const ThreadRecord& thread = this_thread_record();
  return works_for_exit || (may_be_joined(thread) && thread.blocking_wait);
}

const Coroutine* outer_of(const Coroutine& coroutine) noexcept {
  if (const Coroutine* caller = coroutine.scope_caller()) return caller;
  return coroutine.is_job() ? static_cast<const JobNode&>(coroutine).parent() : nullptr;
}

}  // namespace

ExitPause::ExitPause() noexcept : UpkeepThread("galpi exit", pause_between_looks) {}

void ExitPause::begin() noexcept {
  works_for_exit = true;
  {
    const std::lock_guard lock(mutex_);
    set_observer(Observer::exit, true);
    exiting_thread_ = &this_thread_record();
    note_awaited_jobs();
  }
  // A turn may have begun unobserved just as the one before it was counted.
  wait_for_turns(2, this_copy(), patience_with_io);
}

// Under mutex_. Returns true if any is new.
bool ExitPause::note_awaited_jobs() noexcept {
  bool has_new = false;
  process_state().for_each_thread([&](const ThreadRecord& thread) {
    const void* const job = thread.awaited_job;
    try {
      if (job && (may_be_joined(thread) || &thread == exiting_thread_)) {
        has_new |= needed_.insert(job).second;
      }
    } catch (const std::bad_alloc&) {
      // The next step() tries again.
    }
  });
  return has_new;
}

// A logger that drains its channel wakes senders, which have no business running.
void ExitPause::note_dispatch(Coroutine& coroutine) noexcept try {
  if (coroutine.step() <= Step::start_checked) return note_need(coroutine);
  if (!is_caller_needed()) return;
  const std::lock_guard lock(mutex_);
  if (!may_run(coroutine)) woken_by_needed_.insert(&coroutine);
} catch (const std::bad_alloc&) {
  give_up();
}

void ExitPause::note_need(Coroutine& coroutine) noexcept try {
  if (!is_caller_needed()) return;
  std::unique_lock lock(mutex_);
  if (!needed_.insert(&coroutine).second || set_aside_.empty()) return;
  lock.unlock();
  resume_tree(coroutine);
} catch (const std::bad_alloc&) {
  give_up();
}

void ExitPause::take_turn(Coroutine& coroutine, void (*run)(Coroutine&) noexcept) noexcept {
  const Verdict verdict = judge(coroutine);
  if (verdict == Verdict::set_aside) return request();
  const bool before = std::exchange(works_for_exit, works_for_exit || verdict == Verdict::needed);
  run(coroutine);
  works_for_exit = before;
}

// Under mutex_.
bool ExitPause::may_run(const Coroutine& coroutine) const noexcept {
  return needed_.contains(&coroutine) || helping_.contains(&coroutine);
}

ExitPause::Verdict ExitPause::judge(Coroutine& coroutine) noexcept try {
  const bool may_set_aside = !works_for_exit && this_thread_record().host;
  const std::lock_guard lock(mutex_);
  for (const Coroutine* outer = &coroutine; outer; outer = outer_of(*outer)) {
    if (!may_run(*outer)) continue;
    // When a scope ends, its caller goes on in the same turn.
    if (const Coroutine* caller = outer->scope_caller()) {
      while (caller->scope_caller()) caller = caller->scope_caller();
      (needed_.contains(outer) ? needed_ : helping_).insert(caller);
    }
    has_run_needed_ = true;
    return Verdict::needed;
  }
  if (!may_set_aside || runs_all_for_wait_ || has_given_up_) return Verdict::tolerated;
  set_aside_.insert(&coroutine);
  return Verdict::set_aside;
} catch (const std::bad_alloc&) {
  return Verdict::tolerated;
}

void ExitPause::resume_if_set_aside(Coroutine& coroutine) noexcept {
  std::unique_lock lock(mutex_);
  if (set_aside_.erase(&coroutine) == 0) return;
  lock.unlock();
  coroutine.dispatch(DispatchReason::resumed);
}

void ExitPause::resume_tree(Coroutine& top) {
  if (!top.is_job()) return resume_if_set_aside(top);
  for (Jobs pending{Ref<JobNode>::share(&static_cast<JobNode&>(top))}; !pending.empty();) {
    const Ref<JobNode> job = std::move(pending.back());
    pending.pop_back();
    // Marked before it is dispatched, or that would walk its tree again.
    for (Ref<JobNode>& child : job->children()) {
      const std::lock_guard lock(mutex_);
      if (needed_.insert(static_cast<Coroutine*>(child.get())).second) pending.push_back(child);
    }
    resume_if_set_aside(*job);
  }
}

bool ExitPause::resume_on(const TimerQueue& clock) noexcept try {
  std::vector<Coroutine*> found;
  std::unique_lock lock(mutex_);
  for (Coroutine* coroutine : set_aside_) {
    if (&coroutine->executor().timers() == &clock) found.push_back(coroutine);
  }
  needed_.insert(found.begin(), found.end());
  for (Coroutine* coroutine : found) set_aside_.erase(coroutine);
  lock.unlock();
  for (Coroutine* coroutine : found) coroutine->dispatch(DispatchReason::resumed);
  return !found.empty();
} catch (const std::bad_alloc&) {
  give_up();
  return true;
}

void ExitPause::give_up() noexcept {
  mutex_.lock();
  has_given_up_ = true;
  mutex_.unlock();
  dispatch_all();
}

void ExitPause::dispatch_all() noexcept {
  std::unique_lock lock(mutex_);
  const std::unordered_set<Coroutine*> all = std::exchange(set_aside_, {});
  lock.unlock();
  for (Coroutine* coroutine : all) coroutine->dispatch(DispatchReason::resumed);
}

bool ExitPause::step() noexcept {
  std::unique_lock lock(mutex_);
  // A wait in another copy of galpi tells only that copy.
  const bool has_new_wait = note_awaited_jobs();
  const bool dispatches = help_waiting_destructor() || has_new_wait;
  const bool has_any = !set_aside_.empty();
  lock.unlock();
  if (dispatches) {
    // Unconfined coroutines take their turns right here, and are judged as on any thread of
    // galpi's.
    ThreadRecord& self = this_thread_record();
    self.host = &ThreadHost::current();
    self.is_awake = true;
    dispatch_all();
    self.is_awake = false;
  }
  if (!has_any) watched_since_ = Instant::max();
  if (!has_any || !is_stalled()) return true;
  // Not through the reporter, which may use static objects itself.
  std::fputs(
      "galpi: a static object's destructor seems to wait for a coroutine that exit has stopped, so "
      "all of them run again, and may meet objects that are destroyed. Cancel or join that "
      "coroutine in the destructor, or call galpi::shutdown() first\n",
      stderr);
  give_up();
  return true;
}

// Under mutex_. Returns true if more may run now.
bool ExitPause::help_waiting_destructor() noexcept try {
  if (std::exchange(has_run_needed_, false)) return false;
  const bool is_stuck = exiting_thread_->is_wait_stuck;
  if (woken_by_needed_.empty()) return runs_all_for_wait_ |= is_stuck;
  if (!is_stuck && (exiting_thread_->awaited_job || !exiting_thread_->probe.may_wait_for_thread()))
    return false;
  helping_.merge(woken_by_needed_);
  woken_by_needed_.clear();
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

void ExitPause::note_end_of_wait() noexcept {
  std::unique_lock lock(mutex_);
  if (&this_thread_record() != exiting_thread_) return;
  woken_by_needed_.clear();
  if (!std::exchange(runs_all_for_wait_, false) && helping_.empty()) return;
  helping_.clear();
  lock.unlock();
  // The turn that gave the wait its answer may still be under way.
  wait_for_turns(2, this_copy(), patience_with_io);
}

bool ExitPause::is_stalled() noexcept {
  const Instant now = std::chrono::steady_clock::now();
  const bool is_first_look = watched_since_ == Instant::max();
  if (!is_first_look && now < period_began_ + stall_period) return false;
  period_began_ = now;
  const auto cpu_time = exiting_thread_->probe.cpu_time();
  const auto used = cpu_time - std::exchange(cpu_time_then_, cpu_time);
  const bool was_waiting = used.count() == 0 ? exiting_thread_->probe.may_wait_for_thread()
                                             : used < most_cpu_time_of_polling;
  if (is_first_look) watched_since_ = now;
  const bool is_unseen_wait = !is_first_look && was_waiting && !exiting_thread_->awaited_job;
  return (std::exchange(waited_in_last_period_, is_unseen_wait) && is_unseen_wait) ||
         now >= watched_since_ + longest_busy_exit;
}

void ExitPause::free_memory() noexcept {
  disable();
  needed_ = decltype(needed_)();
  helping_ = decltype(helping_)();
  woken_by_needed_ = decltype(woken_by_needed_)();
  set_aside_ = decltype(set_aside_)();
}

bool ExitPause::forget_threads() noexcept {
  start_afresh(mutex_);
  return UpkeepThread::forget_threads();
}

}  // namespace galpi::detail
