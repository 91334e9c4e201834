#include "exit_pause.hpp"

#include <cstdio>
#include <new>
#include <utility>

#include <galpi/core/blocked_thread.hpp>
#include <galpi/core/detail/observer.hpp>
#include <galpi/job/detail/job_node.hpp>
#include <galpi/support/lifetime.hpp>

#include "core/process_state.hpp"
#include "core/thread_record.hpp"
#include "job/blocking.hpp"

namespace galpi::detail {
namespace {

// An exit that uses next to no processor time for a period is taken to be waiting. One that does
// use it may be spinning, and gets longer.
constexpr std::chrono::seconds stall_period{2};
constexpr std::clock_t busy_time_per_period = CLOCKS_PER_SEC / 5;
constexpr std::chrono::seconds longest_busy_exit{30};

// The exiting thread, or one that is in the turn of a needed coroutine.
constinit thread_local bool works_for_exit = false;

// The main thread only waits for exit() itself to end the process.
bool may_be_joined(const ThreadRecord& thread) noexcept { return !thread.is_main && !thread.host; }

const Coroutine* outer_of(const Coroutine& coroutine) noexcept {
  if (const Coroutine* caller = coroutine.scope_caller()) return caller;
  return coroutine.is_job() ? static_cast<const JobNode&>(coroutine).parent() : nullptr;
}

}  // namespace

ExitPause::ExitPause() noexcept : UpkeepThread("galpi exit", stall_period) {}

void ExitPause::begin() noexcept {
  works_for_exit = true;
  {
    const std::lock_guard lock(mutex_);
    set_observer(Observer::exit, true);
    process_state().for_each_thread([this](const ThreadRecord& thread) {
      try {
        if (may_be_joined(thread) && thread.awaited_job) needed_.insert(thread.awaited_job);
      } catch (const std::bad_alloc&) {
        // step() comes to its help.
      }
    });
  }
  // exit() was called from a coroutine, and its pool will not get this thread back.
  if (PoolThread* thread = PoolThread::current()) {
    static_cast<void>(thread->begin_blocking(BlockingCause::call));
  }
  // A turn may have begun unobserved just as the one before it was counted.
  wait_for_turns(2);
}

void ExitPause::note_need(Coroutine& coroutine) noexcept try {
  const ThreadRecord& thread = this_thread_record();
  if (!works_for_exit && !(may_be_joined(thread) && thread.blocking_wait)) return;
  std::unique_lock lock(mutex_);
  if (!needed_.insert(&coroutine).second || set_aside_.empty()) return;
  lock.unlock();
  resume_tree(coroutine);
} catch (const std::bad_alloc&) {
  resume_all();
}

void ExitPause::take_turn(Coroutine& coroutine, void (*run)(Coroutine&) noexcept) noexcept {
  const Verdict verdict = judge(coroutine);
  if (verdict == Verdict::set_aside) return request();
  const bool before = std::exchange(works_for_exit, works_for_exit || verdict == Verdict::needed);
  run(coroutine);
  works_for_exit = before;
}

ExitPause::Verdict ExitPause::judge(Coroutine& coroutine) noexcept try {
  const bool may_set_aside = !works_for_exit && this_thread_record().host;
  const std::lock_guard lock(mutex_);
  for (const Coroutine* outer = &coroutine; outer; outer = outer_of(*outer)) {
    if (!needed_.contains(outer)) continue;
    // When a scope ends, its caller goes on in the same turn.
    if (const Coroutine* caller = outer->scope_caller()) {
      while (caller->scope_caller()) caller = caller->scope_caller();
      needed_.insert(caller);
    }
    return Verdict::needed;
  }
  if (!may_set_aside || has_given_up_) return Verdict::tolerated;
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
    for (Ref<JobNode>& child : job->children()) pending.push_back(std::move(child));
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
  resume_all();
  return true;
}

void ExitPause::resume_all() noexcept {
  std::unique_lock lock(mutex_);
  has_given_up_ = true;
  const std::unordered_set<Coroutine*> all = std::exchange(set_aside_, {});
  lock.unlock();
  for (Coroutine* coroutine : all) coroutine->dispatch(DispatchReason::resumed);
}

bool ExitPause::step() noexcept {
  const Instant now = std::chrono::steady_clock::now();
  const std::clock_t cpu_time = std::clock();
  const bool is_first_look = watched_since_ == Instant::max();
  const bool was_busy =
      cpu_time - std::exchange(cpu_time_at_last_look_, cpu_time) >= busy_time_per_period;
  if (is_first_look) watched_since_ = now;
  {
    const std::lock_guard lock(mutex_);
    if (set_aside_.empty()) {
      watched_since_ = Instant::max();
      return true;
    }
  }
  if (is_first_look || (was_busy && now < watched_since_ + longest_busy_exit)) return true;
  // Not through the reporter, which may use static objects itself.
  std::fputs(
      "galpi: a static object's destructor seems to wait for a coroutine, so all of them run "
      "again, "
      "and may meet objects that are destroyed. Wait with join_blocking(), or call "
      "galpi::shutdown() first\n",
      stderr);
  resume_all();
  return true;
}

void ExitPause::free_memory() noexcept {
  disable();
  needed_ = decltype(needed_)();
  set_aside_ = decltype(set_aside_)();
}

bool ExitPause::forget_threads() noexcept {
  start_afresh(mutex_);
  return UpkeepThread::forget_threads();
}

}  // namespace galpi::detail
