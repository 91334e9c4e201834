#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <source_location>
#include <stdexcept>
#include <string>
#include <utility>

#include <galpi/core/dropped_work.hpp>
#include <galpi/core/plain_function.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/test/run_test.hpp>

namespace galpi {

struct ExploreOptions {
  std::size_t schedules = 1000;

  /// A seed from a failure. Only that schedule is run.
  std::optional<std::uint64_t> replay = {};

  /// Whether every other schedule cancels a job: one of those given to TestScope::may_cancel(), or
  /// if the first schedule gives none, the test's own.
  bool inject_cancellation = true;

  /// Tells of failures that throw nothing, as GoogleTest's `testing::Test::HasFailure` does.
  detail::PlainFunction<bool()> has_failed = {};

  /// As in TestOptions, for each schedule.
  Context context = {};
  Duration timeout = std::chrono::seconds(60);
  Duration outside_time = std::chrono::seconds(3);
};

/// A schedule has failed. The message has its seed, the cause, the steps and a dump.
class GALPI_EXCEPTION ExplorationFailed : public std::runtime_error {
 public:
  ExplorationFailed(const std::string& message, std::uint64_t seed, std::exception_ptr cause)
      : std::runtime_error(message), seed_(seed), cause_(std::move(cause)) {}

  /// For ExploreOptions::replay.
  [[nodiscard]] std::uint64_t seed() const noexcept { return seed_; }
  [[nodiscard]] const std::exception_ptr& cause() const noexcept { return cause_; }

 private:
  std::uint64_t seed_;
  std::exception_ptr cause_;
};

namespace detail {
GALPI_API void explore_body(const ExploreOptions& options, const Callback<Task<>(TestScope&)>& body,
                            std::source_location where);
}

/// Runs `body(TestScope&)` as run_test does, many times, each in another order that a pool could
/// have chosen. The orders are the same on every call. dispatchers::cpu(), io() and main() are in
/// virtual time too. Coroutines change places only where they suspend.
///
/// Cancellation: is injected between each two steps in turn; see ExploreOptions.
/// Lifetime: the body must make all its state anew each time that it is called.
/// Throws: ExplorationFailed at the first schedule in which an error reaches no handler, the test
///   is stuck, or a coroutine outlives it; Misuse if `options` asks for no schedule.
template <class B>
  requires std::invocable<B&, TestScope&> || std::invocable<B&>
void explore(const ExploreOptions& options, B&& body,
             std::source_location where = std::source_location::current()) {
  const auto start = [&body](TestScope& test) -> Task<> {
    if constexpr (std::invocable<B&, TestScope&>) {
      detail::refuse_discarded_work<CallResult<B, TestScope&>>();
      co_await invoke_as_task(body, test);
    } else {
      detail::refuse_discarded_work<CallResult<B>>();
      co_await invoke_as_task(body);
    }
  };
  detail::explore_body(options, start, where);
}

template <class B>
  requires std::invocable<B&, TestScope&> || std::invocable<B&>
void explore(B&& body, std::source_location where = std::source_location::current()) {
  explore({}, std::forward<B>(body), where);
}

}  // namespace galpi
