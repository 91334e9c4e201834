#include <galpi/core/directory.hpp>

#include <atomic>
#include <mutex>
#include <utility>

#include "process_state.hpp"

namespace galpi::detail {
namespace {

constexpr std::size_t tree_count = std::tuple_size_v<decltype(ProcessState::directory)>;

ProcessState::DirectoryTree& tree_of(DirectoryEntry::Serial serial) noexcept {
  return process_state().directory[static_cast<std::size_t>(serial % tree_count)];
}

}  // namespace

// Under the tree's lock. Where the entry is, or would be.
DirectoryEntry*& DirectoryEntry::place_of(Serial serial) noexcept {
  DirectoryEntry** place = &tree_of(serial).root;
  for (Serial path = serial / tree_count; *place && (*place)->serial_ != serial; path /= 2) {
    place = &(*place)->below_[path % 2];
  }
  return *place;
}

void DirectoryEntry::list() noexcept {
  serial_ = process_state().next_serial.fetch_add(1, std::memory_order_relaxed);
  const std::lock_guard lock(tree_of(serial_).lock);
  place_of(serial_) = this;
}

// Any leaf below this entry shares the path to it, and so can take its place.
void DirectoryEntry::unlist() noexcept {
  if (serial_ == 0) return;
  const std::lock_guard lock(tree_of(serial_).lock);
  DirectoryEntry*& place = place_of(serial_);
  DirectoryEntry** leaf = &place;
  while ((*leaf)->below_[0] || (*leaf)->below_[1]) {
    leaf = &(*leaf)->below_[(*leaf)->below_[0] ? 0 : 1];
  }
  DirectoryEntry* const replacement = std::exchange(*leaf, nullptr);
  if (replacement == this) return;
  replacement->below_ = below_;
  place = replacement;
}

DirectoryEntry* DirectoryEntry::find(Serial serial, bool (*retain)(DirectoryEntry&)) noexcept {
  const std::lock_guard lock(tree_of(serial).lock);
  DirectoryEntry* const entry = place_of(serial);
  return entry && retain(*entry) ? entry : nullptr;
}

}  // namespace galpi::detail
