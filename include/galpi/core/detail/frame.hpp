#pragma once

#include <coroutine>
#include <cstdint>
#include <source_location>

#include <galpi/core/pooled.hpp>

namespace galpi::detail {

class Coroutine;

/// The part of a task's promise that does not depend on its result: one link in a coroutine's
/// chain of calls. Promises hold only pointers, so all lie at the same offset in their frames.
class alignas(8) Frame : public PooledFrame {
 public:
  void attach(Coroutine& owner, Frame* caller) noexcept {
    coroutine_ = &owner;
    link_ = reinterpret_cast<std::uintptr_t>(caller);
  }

  [[nodiscard]] Coroutine& coroutine() const noexcept { return *coroutine_; }
  [[nodiscard]] Frame* caller() const noexcept { return reinterpret_cast<Frame*>(link_ & ~flags); }

  /// The co_await that this frame reached last.
  [[nodiscard]] const std::source_location& location() const noexcept { return location_; }
  void set_location(std::source_location location) noexcept { location_ = location; }

  /// Unwinding stops at a boundary, which then carries on.
  [[nodiscard]] bool is_boundary() const noexcept { return (link_ & boundary) != 0; }
  void set_boundary(bool on) noexcept { link_ = on ? link_ | boundary : link_ & ~boundary; }

  /// This frame stands for a whole fiber, and location() is the fiber's last this_fiber::await.
  /// Unwinding stops here too, since the fiber has to unwind its own stack.
  [[nodiscard]] bool is_fiber() const noexcept { return (link_ & fiber) != 0; }
  void set_fiber(bool on) noexcept { link_ = on ? link_ | fiber : link_ & ~fiber; }

  /// This frame, or one that it has called, has launched children that may use its locals.
  [[nodiscard]] bool is_lender() const noexcept { return (link_ & lender) != 0; }
  void set_lender() noexcept { link_ |= lender; }

  [[nodiscard]] std::coroutine_handle<Frame> handle() noexcept {
    return std::coroutine_handle<Frame>::from_promise(*this);
  }

 private:
  static constexpr std::uintptr_t boundary = 1, fiber = 2, lender = 4;
  static constexpr std::uintptr_t flags = boundary | fiber | lender;

  // Both are set by attach(), before anything reads them.
  Coroutine* coroutine_;
  std::uintptr_t link_;
  std::source_location location_;
};

}  // namespace galpi::detail
