#include "shadow_stack.hpp"

#include <unistd.h>

#include <cstdint>
#include <cstring>

namespace galpi::detail {

bool boost_switches_shadow_stacks() noexcept { return GALPI_BOOST_SWITCHES_SHADOW_STACKS != 0; }

// Each instruction does nothing where the feature is off, and on processors from before it.
bool thread_has_shadow_stack() noexcept {
#if defined(__x86_64__)
  std::uint64_t pointer = 0;
  asm volatile("rdsspq %0" : "+r"(pointer));
  return pointer != 0;
#elif defined(__aarch64__)
  register std::uint64_t missing_features asm("x16") = 1;
  asm volatile("hint #40" : "+r"(missing_features));  // CHKFEAT, which older assemblers lack.
  return missing_features == 0;
#else
  return false;
#endif
}

Pages map_shadow_stack(std::size_t size) noexcept {
  // Older headers lack both. Boost's, up to 1.87, have a number that went to another call.
  constexpr long map_shadow_stack_call = 453;
  constexpr unsigned long with_restore_token = 1;
  const long start = syscall(map_shadow_stack_call, 0UL, size, with_restore_token);
  if (start == -1) return {};
  return {reinterpret_cast<std::byte*>(start), size};
}

void pass_shadow_stack_to_boost(Pages shadow, std::byte* stack_top) noexcept {
  const std::byte* const end = shadow.data() + shadow.size();
  std::memcpy(stack_top - sizeof end, &end, sizeof end);
}

}  // namespace galpi::detail
