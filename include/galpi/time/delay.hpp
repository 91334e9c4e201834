#pragma once

#include <chrono>
#include <string>

#include <galpi/core/duration.hpp>
#include <galpi/core/timers.hpp>
#include <galpi/core/waiter.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/time/clock.hpp>

namespace galpi {

namespace detail {

/// A wait that only its timer ends.
class GALPI_API TimedWait : protected Waiter, protected Timer {
 public:
  static void resume() noexcept {}

 protected:
  TimedWait() = default;
  TimedWait(TimedWait&&) noexcept = default;
  ~TimedWait() = default;

  // These return what suspend() must.
  [[nodiscard]] bool wait_for(Caller caller, Duration length);
  [[nodiscard]] bool wait_until(Caller caller, Instant end);

 private:
  void fire(HeldLock& lock, bool closed) noexcept final;
  void on_cancel() noexcept final;
};

class [[nodiscard("nothing happens without co_await")]] GALPI_API Delay final : public TimedWait {
 public:
  explicit Delay(Duration length) noexcept : length_(length) {}

  bool suspend(Caller caller) { return wait_for(caller, length_); }

 private:
  [[nodiscard]] std::string describe() const override;
  [[nodiscard]] bool is_timed() const noexcept override { return !length_.is_forever(); }

  Duration length_;
};

class [[nodiscard("nothing happens without co_await")]] GALPI_API DelayUntil final
    : public TimedWait {
 public:
  explicit DelayUntil(Instant end) noexcept : end_(end) {}

  bool suspend(Caller caller);

 private:
  [[nodiscard]] std::string describe() const override;
  [[nodiscard]] bool is_timed() const noexcept override { return end_ != Instant::max(); }

  Instant end_;
  Duration length_;  // From when it began.
};

}  // namespace detail

/// Suspends for at least `length` on the dispatcher's clock, without blocking the thread.
///
/// Cancellation: cancellable. A length of zero or less does not suspend or check, unless the budget
///   is spent.
[[nodiscard]] inline auto delay(Duration length) noexcept { return detail::Delay(length); }

/// The same, until current_time() has reached `end`. A time that has passed is like a length of
/// zero.
template <class Clock, class Length>
[[nodiscard]] auto delay_until(std::chrono::time_point<Clock, Length> end) {
  return detail::DelayUntil(detail::to_instant(end));
}

}  // namespace galpi
