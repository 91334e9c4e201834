#pragma once

#include <cstddef>
#include <cstdint>
#include <source_location>
#include <string>

#include <galpi/platform/compiler.hpp>
#include <galpi/sync/detail/await_check.hpp>
#include <galpi/sync/detail/wait_queue.hpp>

namespace galpi::detail {

/// A count, and those who wait for it to be zero: what an Event and a Latch both are.
class GALPI_API Gate {
 public:
  enum class Kind : std::uint8_t { event, latch };

  /// Counts down by `arrivals` and waits, in one step.
  class [[nodiscard("nothing happens without co_await")]] GALPI_WARN_UNUSED Wait final
      : private QueuedWaiter {
   public:
    Wait(Gate& gate, std::ptrdiff_t arrivals, std::source_location where) noexcept
        : gate_(gate), arrivals_(arrivals), kind_(gate.kind_), check_(where) {}

    bool suspend(Caller caller);
    static void resume() noexcept {}

   private:
    void on_cancel() noexcept override;
    [[nodiscard]] std::string describe() const override;

    Gate& gate_;
    std::ptrdiff_t arrivals_;
    Kind kind_;
    AwaitCheck check_;
  };

  /// Throws: Misuse if `count` is negative.
  Gate(Kind kind, std::ptrdiff_t count);
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate();

  void set_count(std::ptrdiff_t count) noexcept;
  void count_down(std::ptrdiff_t arrivals);
  [[nodiscard]] bool is_open() const noexcept;

 private:
  void lock_and_subtract(std::ptrdiff_t arrivals);
  void unlock_and_wake_if_open() noexcept;

  WaitQueue waiters_;
  std::ptrdiff_t count_;
  const Kind kind_;
};

}  // namespace galpi::detail
