#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include <galpi/core/timers.hpp>

namespace galpi::detail {

/// The descriptor waits and programs that hold back a test's clock.
///
/// Threading: every member is callable from any thread.
class OutsideWaits {
 public:
  explicit OutsideWaits(Duration time_for_each) noexcept : time_for_each_(time_for_each) {}

  void add(const std::weak_ptr<const OutsideWait>& wait);

  [[nodiscard]] bool empty() const;

  /// Returns true if any has ended since the last call. Its wake-up has been dispatched by then.
  bool forget_ended();

  [[nodiscard]] bool has_time_left(Instant real_time) const;

  /// One that has ended counts too, until it is forgotten.
  [[nodiscard]] bool is_any_ending() const;

 private:
  using Waits = std::vector<std::weak_ptr<const OutsideWait>>;

  [[nodiscard]] Waits copy() const;

  const Duration time_for_each_;
  mutable std::mutex mutex_;
  Waits waits_;
};

}  // namespace galpi::detail
