#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <unordered_set>
#include <vector>

#include <galpi/core/detail/coroutine.hpp>
#include <galpi/core/duration.hpp>

#include "core/thread_record.hpp"
#include "upkeep_thread.hpp"

namespace galpi::detail {

// Keeps coroutines from static objects that are being destroyed, at exit or when galpi is unloaded.
//
// From begin() on, galpi's threads set aside every coroutine that is not *needed*. Needed are the
// jobs, with their descendants, that a destructor or a needed coroutine launches, cancels or waits
// for, and what a user's other threads block on, since a destructor may join them.
//
// A destructor's wait may depend on others, through a channel or a lock. While it cannot move, it
// gets help in this order:
//
//   1. The coroutines that a destructor or a needed one has woken run until the wait ends.
//   2. All run until the wait ends. If galpi cannot see the wait, as on a std::latch, they run for
//      good, and only after a stall.
class ExitPause final : public UpkeepThread {
 public:
  ExitPause() noexcept;

  /// On the exiting thread. Returns once the turns that were under way have ended, or look stuck.
  void begin() noexcept;

  void note_dispatch(Coroutine& coroutine) noexcept;
  /// The calling code cancels it or waits for it.
  void note_need(Coroutine& coroutine) noexcept;

  void note_end_of_wait() noexcept;

  /// Calls `run(coroutine)` now, or sets it aside.
  void take_turn(Coroutine& coroutine, void (*run)(Coroutine&) noexcept) noexcept;

  /// Dispatches those that were set aside and keep time by `clock`. Returns false if there are
  /// none.
  bool resume_on(const TimerQueue& clock) noexcept;

  /// For unloading, when nothing runs any more.
  void free_memory() noexcept;

  bool forget_threads() noexcept override;

 private:
  enum class Verdict : std::uint8_t { needed, tolerated, set_aside };

  bool step() noexcept override;
  [[nodiscard]] bool may_run(const Coroutine& coroutine) const noexcept;
  [[nodiscard]] Verdict judge(Coroutine& coroutine) noexcept;
  bool note_awaited_jobs() noexcept;
  [[nodiscard]] bool help_waiting_destructor() noexcept;
  [[nodiscard]] bool is_stalled() noexcept;
  void give_up() noexcept;
  /// Each is judged again.
  void dispatch_all() noexcept;
  void resume_tree(Coroutine& top);
  void resume_if_set_aside(Coroutine& coroutine) noexcept;

  std::mutex mutex_;
  std::unordered_set<const void*> needed_;
  std::unordered_set<const void*> helping_;  // As if needed, until the wait ends.
  std::unordered_set<const void*> woken_by_needed_;
  std::unordered_set<Coroutine*> set_aside_;
  const ThreadRecord* exiting_thread_ = nullptr;
  bool has_run_needed_ = false;  // Since the last step().
  bool runs_all_for_wait_ = false;
  bool has_given_up_ = false;

  // For is_stalled().
  Instant watched_since_ = Instant::max();
  Instant period_began_;
  bool waited_in_last_period_ = false;
  std::chrono::nanoseconds cpu_time_then_{};
};

}  // namespace galpi::detail
