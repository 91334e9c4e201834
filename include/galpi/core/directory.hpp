#pragma once

#include <array>
#include <cstdint>

#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

// Finds an object by its serial number, if it still exists. Channels use it.
//
// A plain receiver has no share in its channel, which may be destroyed between the hand-over and
// the receiver's turn. If the receiver is cancelled then, it looks here for where to put the
// element back. A channel thus pays once, where a share would cost every wait two atomic writes.
//
// The directory is a set of digital search trees, each under a lock that is taken before any
// channel's own. The channels are the nodes, so it allocates nothing.
class GALPI_API DirectoryEntry {
 public:
  using Serial = std::uint64_t;

  DirectoryEntry(const DirectoryEntry&) = delete;
  DirectoryEntry& operator=(const DirectoryEntry&) = delete;

  /// Never used twice. It is 0 if the channel is not listed.
  [[nodiscard]] Serial serial() const noexcept { return serial_; }

 protected:
  DirectoryEntry() = default;
  ~DirectoryEntry() = default;

  void list() noexcept;
  void unlist() noexcept;

  /// Gives the entry if there is one, and `retain(entry)` says true. It stays listed during that
  /// call.
  [[nodiscard]] static DirectoryEntry* find(Serial serial,
                                            bool (*retain)(DirectoryEntry&)) noexcept;

 private:
  static DirectoryEntry*& place_of(Serial serial) noexcept;

  Serial serial_ = 0;
  std::array<DirectoryEntry*, 2> below_{};
};

}  // namespace galpi::detail
