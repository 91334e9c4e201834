#pragma once

#include <cstddef>
#include <cstdint>
#include <source_location>
#include <string>

#include <galpi/platform/compiler.hpp>
#include <galpi/select/clause.hpp>
#include <galpi/support/intrusive_list.hpp>
#include <galpi/sync/detail/await_check.hpp>
#include <galpi/sync/detail/wait_queue.hpp>

namespace galpi::detail {

class Gate;

/// A select's wait for a Gate. One that has lost stays with the gate until its select withdraws it.
class GALPI_API GateClause final : public Clause, public ListLink<GateClause> {
 public:
  explicit GateClause(Gate& gate) noexcept;

  static void take() noexcept {}

 private:
  friend Gate;

  Entry enter(Caller caller) override;
  void withdraw() noexcept override;
  [[nodiscard]] std::string describe() const override { return description_; }

  Gate& gate_;
  const char* description_;
  bool has_won_ = false;  // Then the gate has let go of it, and may be gone.
};

/// A count, and those who wait for it to be zero: what an Event and a Latch both are.
class GALPI_API Gate {
 public:
  enum class Kind : std::uint8_t { event, latch };

  /// Counts down by `arrivals` and waits, in one step.
  class [[nodiscard("nothing happens without co_await")]] GALPI_WARN_UNUSED Wait final
      : private QueuedWaiter {
   public:
    Wait(Gate& gate, std::ptrdiff_t arrivals, std::source_location where) noexcept
        : gate_(gate), arrivals_(arrivals), description_(gate.description()), check_(where) {}

    bool suspend(Caller caller);
    static void resume() noexcept {}

   private:
    void on_cancel() noexcept override;
    [[nodiscard]] std::string describe() const override { return description_; }

    Gate& gate_;
    std::ptrdiff_t arrivals_;
    const char* description_;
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
  friend GateClause;

  [[nodiscard]] const char* description() const noexcept {
    return kind_ == Kind::event ? "an event" : "a latch";
  }
  void lock_and_subtract(std::ptrdiff_t arrivals);
  void unlock_and_wake_if_open() noexcept;

  WaitQueue waiters_;
  IntrusiveList<GateClause> clauses_;
  std::ptrdiff_t count_;
  const Kind kind_;
};

}  // namespace galpi::detail
