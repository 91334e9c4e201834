#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <memory>
#include <vector>

#include <galpi/platform/compiler.hpp>
#include <galpi/platform/spin_lock.hpp>

namespace galpi {

/// Tells the owner of something that coroutines use, such as a connection, whether work on it may
/// have stopped halfway. Work is interrupted when an error leaves a suspending call, even if the
/// caller catches it, and when a cancellation unwinds a call, a scope or a child.
///
/// Threading: every member is callable from any thread.
class GALPI_API InterruptionWatch {
 public:
  /// From now on it watches the coroutine or scope that is running, with the scopes and children
  /// below it, 15 levels deep. Outside a job it does nothing.
  void add_caller();

  /// Whether any of those has been interrupted since. It is also true in a destructor that runs
  /// because of an error or a cancellation, also that of a parameter, a capture or a scope's
  /// object.
  [[nodiscard]] bool has_seen_any() const noexcept;

 private:
  struct Watched {
    [[nodiscard]] bool was_interrupted() const noexcept { return *interruptions != at_start; }

    std::shared_ptr<const std::atomic<std::size_t>> interruptions;
    std::size_t at_start;
  };

  const int errors_at_start_ = std::uncaught_exceptions();
  mutable detail::SpinLock lock_;
  std::vector<Watched> watched_;
};

}  // namespace galpi
