#pragma once

#include <cstddef>
#include <span>

#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// The processor's copy of a fiber's return addresses. It is empty where threads have none, as
/// most do. It is not pooled, since a fiber that has ended leaves it unfit for another.
class GALPI_API ShadowStack {
 public:
  /// Throws: as check_support(); OutOfStacks.
  explicit ShadowStack(std::size_t stack_size);
  ShadowStack(const ShadowStack&) = delete;
  ShadowStack& operator=(const ShadowStack&) = delete;
  ~ShadowStack() { release(); }

  /// Throws: Misuse if the two differ, since the first switch would then kill the process.
  static void check_support(bool thread_has_one, bool boost_switches_them);

  /// Just before the fiber's first context is made at `stack_top`.
  void attach(std::byte* stack_top) const noexcept;

  /// Does nothing the second time.
  void release() noexcept;

 private:
  std::span<std::byte> memory_;
};

}  // namespace galpi::detail
