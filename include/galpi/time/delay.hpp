#pragma once

#include <string>

#include <galpi/core/duration.hpp>
#include <galpi/core/timers.hpp>
#include <galpi/core/waiter.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

namespace detail {

class [[nodiscard("nothing happens without co_await")]] GALPI_API Delay final : private Waiter,
                                                                                private Timer {
 public:
  explicit Delay(Duration length) noexcept : length_(length) {}

  bool suspend(Caller caller);
  static void resume() noexcept {}

 private:
  void fire(HeldLock& lock, bool closed) noexcept override;
  void on_cancel() noexcept override;
  [[nodiscard]] std::string describe() const override;
  [[nodiscard]] bool is_timed() const noexcept override { return !length_.is_forever(); }

  Duration length_;
};

}  // namespace detail

/// Suspends for at least `length` on the dispatcher's clock, without blocking the thread.
///
/// Cancellation: cancellable. A length of zero or less does not suspend or check, unless the budget
///   is spent.
[[nodiscard]] inline auto delay(Duration length) noexcept { return detail::Delay(length); }

}  // namespace galpi
