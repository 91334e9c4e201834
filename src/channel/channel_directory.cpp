#include <galpi/channel/detail/channel_directory.hpp>

#include <atomic>
#include <mutex>
#include <utility>

#include <galpi/platform/spin_lock.hpp>

namespace galpi::detail {
namespace {

struct DirectoryTree {
  SpinLock lock;
  DirectoryEntry* root = nullptr;
};

constinit std::array<DirectoryTree, 256> directory_trees;
constinit std::atomic<DirectoryEntry::Serial> next_serial{1};

DirectoryTree& tree_of(DirectoryEntry::Serial serial) noexcept {
  return directory_trees[serial % directory_trees.size()];
}

}  // namespace

// Under the tree's lock. Where the entry is, or would be.
DirectoryEntry*& DirectoryEntry::place_of(Serial serial) noexcept {
  DirectoryEntry** place = &tree_of(serial).root;
  for (Serial path = serial / directory_trees.size(); *place && (*place)->serial_ != serial;
       path /= 2) {
    place = &(*place)->below_[path % 2];
  }
  return *place;
}

void DirectoryEntry::list() noexcept {
  serial_ = next_serial.fetch_add(1, std::memory_order_relaxed);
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
  DirectoryEntry* const heir = std::exchange(*leaf, nullptr);
  if (heir == this) return;
  heir->below_ = below_;
  place = heir;
}

DirectoryEntry* DirectoryEntry::find(Serial serial, bool (*retain)(DirectoryEntry&)) noexcept {
  const std::lock_guard lock(tree_of(serial).lock);
  DirectoryEntry* const entry = place_of(serial);
  return entry && retain(*entry) ? entry : nullptr;
}

}  // namespace galpi::detail
