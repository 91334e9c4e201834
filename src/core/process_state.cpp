#include "process_state.hpp"

#include <bit>
#include <string>
#include <vector>

#include "platform/copies.hpp"
#include "platform/process.hpp"
#include "source_hash.hpp"

namespace galpi::detail {
namespace {

constinit std::uint64_t bit_of_this_copy = 0;

// Options of the standard library change the layout of its types, and so of galpi's.
std::uint64_t layout_of_this_copy() noexcept {
  return source_hash ^ (sizeof(std::string) << 8U | sizeof(std::vector<int>));
}

}  // namespace

constinit std::atomic<ProcessState*> joined_process{nullptr};

constinit bool this_copy_can_be_unloaded = false;

std::uint64_t this_copy() noexcept { return bit_of_this_copy; }

GALPI_NOINLINE ProcessState& join_process() noexcept {
  meet_other_copies(layout_of_this_copy(), [](void* found) noexcept -> void* {
    if (ProcessState* const joined = joined_process) return joined;
    auto* process = static_cast<ProcessState*>(found);
    if (!process || process->copies == UINT64_MAX) process = new_unreplaced<ProcessState>();
    bit_of_this_copy = std::uint64_t{1} << std::countr_one(process->copies.load());
    process->copies |= bit_of_this_copy;
    this_copy_can_be_unloaded = can_be_unloaded();
    joined_process = process;
    return process;
  });
  return *joined_process;
}

void release_process_state() noexcept {
  process_state().depot.trim_all();
  meet_other_copies(layout_of_this_copy(), [](void* /*found*/) noexcept -> void* {
    ProcessState* const process = joined_process.exchange(nullptr);
    const bool is_last = (process->copies &= ~bit_of_this_copy) == 0;
    // A block that is still in use belongs to something that was leaked, and may yet be freed.
    if (is_last && process->depot.reserved_bytes() == 0) {
      delete_unreplaced(process);
    }
    return nullptr;
  });
}

// In the order in which other code may nest them.
void ProcessState::lock() noexcept {
  standoffs_mutex.lock();
  roots.lock.lock();
  stale_tickets_lock.lock();
  for (DirectoryTree& tree : directory) tree.lock.lock();
  threads_lock.lock();
  depot.lock();
}

void ProcessState::unlock() noexcept {
  depot.unlock();
  threads_lock.unlock();
  for (DirectoryTree& tree : directory) tree.lock.unlock();
  stale_tickets_lock.unlock();
  roots.lock.unlock();
  standoffs_mutex.unlock();
}

}  // namespace galpi::detail
