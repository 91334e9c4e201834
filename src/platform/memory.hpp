#pragma once

#include <cstddef>

namespace galpi::detail {

/// `size` bytes at a multiple of `size`, which is a power of two and at least a page.
///
/// Throws: std::bad_alloc.
[[nodiscard]] void* map_aligned(std::size_t size);
void unmap_aligned(void* memory, std::size_t size) noexcept;

/// Gives the system the whole pages in a part of such memory. They stay usable, with any content.
void discard_pages(void* start, std::size_t size) noexcept;

/// Whether the program has AddressSanitizer, even if this library was built without it.
[[nodiscard]] bool is_heap_checked() noexcept;

}  // namespace galpi::detail
