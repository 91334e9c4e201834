// Mapping and guarding stacks.

#include "stack_slab.hpp"

#include <algorithm>
#include <cerrno>
#include <span>
#include <string>
#include <system_error>

#include <galpi/fiber/stack.hpp>

namespace galpi::detail {
namespace {

// Wider than a page, so that a frame with a large buffer does not step over it. It takes no memory.
constexpr std::size_t guard_size = std::size_t{64} << 10;

constexpr std::size_t stack_bytes_per_slab = std::size_t{8} << 20;

// gdb's gcore gives up on a mapping at the first page that it cannot read, so it saves no stack
// above a marked guard. Protected guards therefore come first, up to an eighth of the mappings.
std::size_t preferred_protected_guards() noexcept { return mapping_limit() / 16; }

// Where guards cannot be marked. A quarter of the mappings is left to the rest of the process,
// whose malloc would otherwise fail along with the stacks.
std::size_t most_protected_guards() noexcept { return mapping_limit() / 8 * 3; }

Pages map_or_throw(std::size_t size) {
  const Pages memory = map_stack_memory(size);
  if (memory.empty()) throw_cannot_map(size);
  return memory;
}

}  // namespace

void throw_cannot_map(std::size_t size) {
  const int error = errno;
  throw OutOfStacks("no room for another stack: mapping " + std::to_string(size) +
                    " bytes failed (" + std::generic_category().message(error) +
                    "). The limits are " + describe_memory_limits() +
                    ". Raise them, or use fewer or smaller stacks");
}

StackSlab::StackSlab(StackPool& pool, std::atomic<std::size_t>& protected_guards,
                     std::size_t stack_size)
    : pool_(pool),
      protected_guards_(protected_guards),
      stack_size_(stack_size),
      count_(std::clamp<std::size_t>(stack_bytes_per_slab / stack_size, 1, most_stacks)),
      memory_(map_or_throw(count_ * (guard_size + stack_size))) {
  if (!protect_guards(preferred_protected_guards()) && !mark_guards() &&
      !protect_guards(most_protected_guards())) {
    unmap();
    throw OutOfStacks(
        "no room for another stack: without MADV_GUARD_INSTALL each takes two mappings, and "
        "vm.max_map_count is " +
        std::to_string(mapping_limit()) + ". Raise that, or run fewer fibers at a time");
  }
  std::byte* bottom = memory_.data() + guard_size;
  for (StackSlot& slot : std::span(slots_).first(count_)) {
    slot.slab = this;
    slot.bottom = bottom;
    free_.push_front(slot);
    bottom += guard_size + stack_size_;
  }
}

StackSlab::~StackSlab() { unmap(); }

StackSlot& StackSlab::take() noexcept {
  ++taken_;
  return *free_.pop_front();
}

void StackSlab::put(StackSlot& slot) noexcept {
  --taken_;
  free_.push_front(slot);
}

// The marks stay, so the stacks are guarded throughout, and also if this fails half way.
void StackSlab::protect_if_affordable() noexcept {
  if (!is_protected_.load() && protect_guards(preferred_protected_guards())) {
    set_has_marked_guards(memory_, false);
  }
}

bool StackSlab::for_each_guard(bool (*make_guard)(Pages) noexcept) const noexcept {
  for (std::size_t offset = 0; offset < memory_.size(); offset += guard_size + stack_size_) {
    if (!make_guard(memory_.subspan(offset, guard_size))) return false;
  }
  return true;
}

// Threads that race here may pass the limit by a slab each.
bool StackSlab::protect_guards(std::size_t most_in_pool) noexcept {
  if (protected_guards_.load() + count_ > most_in_pool || is_protected_.exchange(true)) {
    return false;
  }
  protected_guards_ += count_;
  return for_each_guard(protect_guard);
}

bool StackSlab::mark_guards() const noexcept {
  // First, since the kernel does not merge mappings that have each been given pages already.
  set_has_marked_guards(memory_, true);
  if (for_each_guard(mark_guard)) return true;
  set_has_marked_guards(memory_, false);
  return false;
}

void StackSlab::unmap() noexcept {
  unmap_stack_memory(memory_);
  if (is_protected_.load()) protected_guards_ -= count_;
}

}  // namespace galpi::detail
