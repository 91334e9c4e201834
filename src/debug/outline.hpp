#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <galpi/debug/dump.hpp>
#include <galpi/platform/compiler.hpp>

#include "snapshot.hpp"

namespace galpi::detail {

/// One entry of a dump: a sighting, or siblings that stand at the same place. Its number is its
/// position in the outline, from 1.
struct OutlineEntry {
  struct Wait {
    std::string awaited;
    bool has_holder = false;
    std::size_t holder = 0;  // An entry's number, or 0 if the holder was not seen.
    const std::string* holder_name = nullptr;

    bool operator==(const Wait&) const = default;
  };

  const CoroutineInfo* first = nullptr;
  std::size_t count = 0;
  std::size_t parent = 0;  // 0 for a root.
  std::size_t depth = 0;
  std::string dispatcher;
  // The first few that differ.
  std::vector<std::string> names;
  std::vector<std::string_view> cancel_reasons;
  std::vector<Wait> waits;
  bool has_more_names = false;
  bool has_more_cancel_reasons = false;
  bool has_more_waits = false;
};

/// The entries, depth first. They refer to `snapshot`.
[[nodiscard]] std::vector<OutlineEntry> outline_of(const Snapshot& snapshot, bool fold);

/// `snapshot` as dump_coroutines() gives it.
[[nodiscard]] GALPI_API std::string render(const Snapshot& snapshot,
                                           const DumpOptions& options = {});

}  // namespace galpi::detail
