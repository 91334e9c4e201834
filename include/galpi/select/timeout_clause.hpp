#pragma once

#include <string>
#include <utility>

#include <galpi/core/duration.hpp>
#include <galpi/core/timers.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/select/clause.hpp>

namespace galpi {

namespace detail {

class GALPI_API TimeoutClause final : public Clause, private Timer {
 public:
  explicit TimeoutClause(Duration length) noexcept : length_(length) {}

  /// Throws: Cancelled if the dispatcher has closed, which cancels whoever waits on its clock.
  void take() const;

 private:
  Entry enter(Caller caller) override;
  void withdraw() noexcept override { stop(); }
  void fire(HeldLock& lock, bool closed) noexcept override;
  [[nodiscard]] std::string describe() const override;

  Duration length_;
  bool closed_ = false;
};

}  // namespace detail

/// A select case: after `length`, calls `handler()`. With zero or less it is ready at once, and as
/// the last case makes a select that never waits.
template <class Handler>
auto on_timeout(Duration length, Handler&& handler) {
  return on_clause(detail::TimeoutClause(length), std::forward<Handler>(handler));
}

}  // namespace galpi
