#include <galpi/fiber/detail/shadow_stack.hpp>

#include <utility>

#include <galpi/core/errors.hpp>

#include "platform/fiber/shadow_stack.hpp"
#include "stack_slab.hpp"

namespace galpi::detail {

ShadowStack::ShadowStack(std::size_t stack_size) {
  const bool is_needed = thread_has_shadow_stack();
  check_support(is_needed, boost_switches_shadow_stacks());
  if (!is_needed) return;
  // Each call puts as much on the stack as on this, so the stack's guard is reached first.
  memory_ = map_shadow_stack(stack_size);
  if (memory_.empty()) throw_cannot_map(stack_size);
}

void ShadowStack::check_support(bool thread_has_one, bool boost_switches_them) {
  if (thread_has_one && !boost_switches_them) {
    throw Misuse(
        "this thread has a hardware shadow stack, which this build of Boost.Context cannot switch, "
        "so it can run no fiber. Run the program without shadow stacks, or on x86-64 build galpi "
        "with a Boost.Context that was compiled with -fcf-protection -DSHADOW_STACK_SYSCALL=1");
  }
  if (!thread_has_one && boost_switches_them) {
    throw Misuse(
        "this build of Boost.Context needs a hardware shadow stack, which this thread lacks, so it "
        "can run no fiber. Run the program with shadow stacks, or build galpi with a Boost.Context "
        "that was compiled without SHADOW_STACK_SYSCALL");
  }
}

void ShadowStack::attach(std::byte* stack_top) const noexcept {
  if (!memory_.empty()) pass_shadow_stack_to_boost(memory_, stack_top);
}

void ShadowStack::release() noexcept {
  if (!memory_.empty()) unmap_stack_memory(std::exchange(memory_, {}));
}

}  // namespace galpi::detail
