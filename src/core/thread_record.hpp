#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>
#include <random>
#include <thread>

#include <galpi/core/detail/thread_state.hpp>
#include <galpi/core/thread_host.hpp>
#include <galpi/support/intrusive_list.hpp>

#include "platform/thread_probe.hpp"
#include "trail_places.hpp"

namespace galpi::detail {

class RecentErrors;
struct Failure;

/// All that galpi has for one thread. It is on the heap, so that it can be shared between copies of
/// galpi, and freed by whichever thread unloads the last of them.
struct ThreadRecord : ThreadState, ListLink<ThreadRecord> {
  // Other threads read these.
  std::thread::id id = std::this_thread::get_id();
  bool is_main = false;
  ThreadProbe probe;
  std::atomic<const ThreadHost*> host{nullptr};  // Whose start_thread() made it, if it runs turns.
  std::atomic<ThreadKind> kind{ThreadKind::upkeep};
  std::atomic<bool> is_awake{false};
  std::atomic<std::uint32_t> turns{0};
  std::atomic<const void*> awaited_job{nullptr};  // Of its outermost blocking wait.
  std::atomic<bool> is_wait_stuck{false};         // It needs a coroutine that it does not wait for.
  std::atomic<bool> is_surveying{false};
  std::atomic<bool> tells_listeners{false};  // Of a job that has completed.
  // Those of plain code. Whoever takes them out of here has them to itself.
  std::atomic<RecentErrors*> recent_errors{nullptr};

  // Under the lock of the list of threads.
  std::uint64_t copies = 0;
  std::uint32_t turns_at_last_look = 0;

  bool has_returned = false;   // It came from start_thread(), and its body has ended.
  bool has_lost_pool = false;  // It has forked, and this is the child.
  bool holds_process_locks = false;
  std::optional<std::mt19937_64> random;
  ThreadTrail error_trail;
  const Failure* handled_failure = nullptr;  // While a CoroutineExceptionHandler runs.
};

[[nodiscard]] inline ThreadRecord& this_thread_record() noexcept {
  return static_cast<ThreadRecord&>(this_thread_state());
}

/// Waits until each other thread of galpi's that has used one of `copies` is idle, or has ended
/// `turns` turns. It gives up after a second, or after `patience_with_io` on one of io() that is
/// blocked.
void wait_for_turns(std::uint32_t turns, std::uint64_t copies,
                    std::chrono::milliseconds patience_with_io = std::chrono::seconds(1)) noexcept;

[[nodiscard]] GALPI_API bool is_another_thread_telling_listeners() noexcept;

/// A number that changes when one of galpi's threads ends a turn.
[[nodiscard]] GALPI_API std::uint32_t turns_of_all_threads() noexcept;

/// Forgets the errors that plain code on any thread has received, and the coroutines on this one.
void drop_recent_errors() noexcept;

// Around a fork: nothing that the threads share is half changed in the child. Each copy of
// galpi is told of the fork, so the second call does nothing if another has made it.
void lock_process_for_fork() noexcept;
void unlock_process_after_fork(bool is_child) noexcept;

/// For a copy of galpi that is being unloaded: frees what no other copy shares.
void leave_process() noexcept;

}  // namespace galpi::detail
