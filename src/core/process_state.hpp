#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <new>

#include <galpi/core/detail/roots.hpp>
#include <galpi/core/directory.hpp>
#include <galpi/core/duration.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/platform/spin_lock.hpp>
#include <galpi/support/intrusive_list.hpp>

#include "block_depot.hpp"
#include "thread_record.hpp"

namespace galpi::detail {

class StaleTicket;
class Standoff;
struct KnownHelper;

/// What jobs, channels and frames need to find, whichever copy of galpi in the process works on
/// them. It points to no code, so any of those copies may be unloaded first.
struct ProcessState {
  struct DirectoryTree {
    SpinLock lock;
    DirectoryEntry* root = nullptr;
  };

  /// Takes every lock in here.
  void lock() noexcept;
  void unlock() noexcept;

  template <class Visit>
  void for_each_thread(const Visit& visit) noexcept {
    const std::lock_guard held(threads_lock);
    for (ThreadRecord* thread = threads.front(); thread; thread = threads.after(*thread)) {
      visit(*thread);
    }
  }

  Roots roots;
  IntrusiveList<KnownHelper> helpers;  // Under the lock of the roots.

  SpinLock stale_tickets_lock;
  IntrusiveList<StaleTicket> stale_tickets;

  std::mutex standoffs_mutex;
  IntrusiveList<Standoff> standoffs;
  // Both visit every job, so thousands of blocked threads must not each do them at will.
  std::atomic<Instant> next_look_around{Instant::min()};
  std::atomic<Instant> last_long_wait_report{Instant::min()};

  std::array<DirectoryTree, 256> directory;
  std::atomic<DirectoryEntry::Serial> next_serial{1};

  BlockDepot depot;

  SpinLock threads_lock;
  IntrusiveList<ThreadRecord> threads;
  IntrusiveList<ThreadRecord> threads_before_fork;

  std::atomic<std::uint64_t> copies{0};  // A bit for each that uses it.
};

/// Null until process_state() is first called. The gdb extension reads it.
extern constinit std::atomic<ProcessState*> joined_process;

[[nodiscard]] GALPI_COLD ProcessState& join_process() noexcept;

[[nodiscard]] inline ProcessState& process_state() noexcept {
  ProcessState* const process = joined_process.load(std::memory_order_acquire);
  return process ? *process : join_process();
}

[[nodiscard]] inline bool has_process_state() noexcept { return joined_process != nullptr; }

/// This copy's bit, after process_state().
[[nodiscard]] std::uint64_t this_copy() noexcept;

/// After process_state().
extern constinit bool this_copy_can_be_unloaded;

/// For a copy that is being unloaded. The last one frees it.
void release_process_state() noexcept;

// A library may have an operator new of its own, and another may free what these make.
template <class T>
[[nodiscard]] T* new_unreplaced() noexcept {
  void* const memory = std::malloc(sizeof(T));
  if (!memory) abort_on_misuse("there is no memory for this thread's first use of galpi");
  return ::new (memory) T;
}

template <class T>
void delete_unreplaced(T* object) noexcept {
  std::destroy_at(object);
  std::free(object);
}

}  // namespace galpi::detail
