#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace galpi::detail {

/// Whole pages.
using Pages = std::span<std::byte>;

/// Memory of which only the touched pages count. Empty, with errno set, if there is none.
[[nodiscard]] Pages map_stack_memory(std::size_t size) noexcept;
void unmap_stack_memory(Pages memory) noexcept;

/// Gives the pages to the system. They stay usable.
void discard_stack_memory(Pages memory) noexcept;

// Two ways to make pages fault. Each returns false if the system refuses.

/// Makes the guard a mapping of its own, which costs the process two of its mapping_limit().
[[nodiscard]] bool protect_guard(Pages guard) noexcept;
/// Marks the guard in the page tables, which costs no mapping. It needs Linux 6.13.
[[nodiscard]] bool mark_guard(Pages guard) noexcept;

/// The kernel merges neighbouring mappings that are alike. This keeps memory with marked guards
/// from merging with any that has none.
void set_has_marked_guards(Pages memory, bool has_them) noexcept;

/// The most mappings that a process may have.
[[nodiscard]] std::size_t mapping_limit() noexcept;

/// For an error's message: the settings that limit mapping, with their values.
[[nodiscard]] std::string describe_memory_limits();

}  // namespace galpi::detail
