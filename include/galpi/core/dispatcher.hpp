#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <galpi/core/executor.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

/// The context element that says where a coroutine runs: a copyable handle to an Executor.
///
/// Threading: every member is callable from any thread.
class GALPI_API Dispatcher {
 public:
  /// Throws: Misuse if `executor` is null.
  explicit Dispatcher(std::shared_ptr<Executor> executor);

  /// A view that runs at most `limit` coroutines at a time on this dispatcher's threads. With 1
  /// they never overlap, and each sees what the last wrote. A view of io() may be wider than io().
  ///
  /// Throws: Misuse if `limit` is 0, or on unconfined().
  [[nodiscard]] Dispatcher limited_parallelism(std::size_t limit) const;
  /// The same, with `purpose` added to its name() for messages and dumps.
  [[nodiscard]] Dispatcher limited_parallelism(std::size_t limit, std::string_view purpose) const;

  /// A view that skips the queue: code that is already on this dispatcher runs a coroutine inside
  /// the call that starts or resumes it. As on unconfined(), what that one starts or resumes in
  /// turn runs when it next suspends. From elsewhere, after yield(), and once such a chain has kept
  /// the thread for a few milliseconds, it is dispatched as usual.
  [[nodiscard]] Dispatcher immediate() const;

  /// A dispatcher that keeps to one of this one's threads, if it can promise that.
  [[nodiscard]] std::optional<Dispatcher> single_thread() const;

  [[nodiscard]] std::string name() const { return executor_->name(); }
  [[nodiscard]] Executor& executor() const noexcept { return *executor_; }

  bool operator==(const Dispatcher&) const = default;

 private:
  std::shared_ptr<Executor> executor_;
};

/// A dispatcher over a new executor of type E.
template <std::derived_from<Executor> E, class... Args>
[[nodiscard]] Dispatcher make_dispatcher(Args&&... args) {
  return Dispatcher(std::make_shared<E>(std::forward<Args>(args)...));
}

/// The standard dispatchers. Their threads start on first use, and stop taking work when the
/// program exits.
namespace dispatchers {

/// A work-stealing pool with a thread for each core that the process may use. It promises no order.
[[nodiscard]] GALPI_API Dispatcher cpu();

/// An elastic pool for blocking calls: up to 64 at a time, or one for each core if that is more.
[[nodiscard]] GALPI_API Dispatcher io();

/// The dispatcher that the application has named with a MainBinding.
///
/// Throws: Misuse if there is none.
[[nodiscard]] GALPI_API Dispatcher main();

/// Runs a coroutine on whichever thread starts or resumes it. What it resumes in turn runs when it
/// next suspends, so the stack does not grow.
[[nodiscard]] GALPI_API Dispatcher unconfined();

}  // namespace dispatchers

}  // namespace galpi
