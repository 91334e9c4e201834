#pragma once

#include <chrono>
#include <concepts>
#include <source_location>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include <galpi/core/callback.hpp>
#include <galpi/core/dropped_work.hpp>
#include <galpi/core/duration.hpp>
#include <galpi/job/scope.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/test/detail/refusals.hpp>

namespace galpi {

namespace detail {
class VirtualLoop;
}

/// A test can never finish, or has run out of real time. The message lists who waits, and for what.
class GALPI_EXCEPTION TestStuck : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct GALPI_API TestOptions {
  /// Added to the test's context. It must not have a dispatcher.
  Context context = {};

  /// The real time that the whole test may take.
  Duration timeout = std::chrono::seconds(60);

  /// The real time for which an idle test waits for another thread. By default it waits only if a
  /// coroutine of the process is on a real dispatcher, or waits for a continuation or for a foreign
  /// awaitable. Set this if a thread of your own ends some other wait, such as that for a
  /// CompletableDeferred.
  Duration patience = {};

  /// Whether dispatchers::cpu(), io() and main(), when the test's thread asks for them, run on that
  /// thread in virtual time.
  bool virtual_dispatchers = false;

  /// Whether the test runs on TestScope::unconfined_dispatcher(), so that what its body launches
  /// starts at once. The body itself stays on the test's thread.
  bool unconfined = false;

  /// The real time for which each descriptor wait or program keeps the clock from jumping ahead of
  /// real time. Even with zero, the clock waits for a descriptor that is ready.
  Duration outside_time = std::chrono::seconds(3);
};

/// The Scope of a test, and its virtual clock.
///
/// Threading: the members added here are for the test's own thread.
class GALPI_API TestScope : public Scope {
 public:
  TestScope(Scope& scope, Scope& background, detail::VirtualLoop& loop) noexcept;

  /// Virtual time since the test began.
  [[nodiscard]] std::chrono::nanoseconds elapsed() const noexcept;

  /// Runs what is ready now, and what that makes ready, without moving the clock.
  void run_current();

  /// Moves the clock, running what falls due before the new time. What is due exactly then waits
  /// for run_current(), as in Kotlin.
  void advance_time_by(Duration length);

  /// Runs coroutines and moves the clock, until nothing is ready or in a timer but the work of
  /// background_scope(). It does not wait for other threads, but a jump of the clock waits for
  /// descriptors and programs as usual.
  void advance_until_idle();

  /// For work that never ends by itself. It is cancelled when the test's body and children have
  /// ended. Its errors fail the test then.
  [[nodiscard]] Scope& background_scope() const noexcept { return background_; }

  /// The dispatcher that runs in virtual time, to hand to the code under test.
  [[nodiscard]] Dispatcher dispatcher() const;

  /// Runs a coroutine inside the call that starts or resumes it, as dispatchers::unconfined() does,
  /// but keeps the test's virtual time.
  [[nodiscard]] Dispatcher unconfined_dispatcher() const;

  /// Lets explore() cancel `job` between any two steps from now on. Under run_test it does nothing.
  void may_cancel(const Job& job);

 private:
  Scope& background_;
  detail::VirtualLoop& loop_;
};

namespace detail {
GALPI_API void run_test_body(const TestOptions& options, const Callback<Task<>(TestScope&)>& body,
                             std::source_location where);
}

/// Runs `body(TestScope&)` and its children on the calling thread, first in first out, in virtual
/// time: whenever all of them wait, the clock jumps to the next timer. Descriptor waits and
/// programs get TestOptions::outside_time first.
///
/// Throws: TestStuck, at once, if nothing is left that could end the test; else the body's error,
///   or the first that reached no handler, with the others suppressed; else Cancelled if the test's
///   job was cancelled.
template <class B>
  requires Body<B> || std::invocable<B&, TestScope&>
void run_test(const TestOptions& options, B&& body,
              std::source_location where = std::source_location::current()) {
  std::decay_t<B> owned(std::forward<B>(body));
  const auto start = [&owned](TestScope& test) -> Task<> {
    if constexpr (std::invocable<decltype(owned)&, TestScope&>) {
      detail::refuse_discarded_work<CallResult<decltype(owned), TestScope&>>();
      co_await invoke_as_task(owned, test);
    } else {
      detail::refuse_discarded_work<BodyResult<B>>();
      co_await body_task(owned);
    }
  };
  detail::run_test_body(options, start, where);
}

template <class B>
  requires Body<B> || std::invocable<B&, TestScope&>
void run_test(B&& body, std::source_location where = std::source_location::current()) {
  run_test({}, std::forward<B>(body), where);
}

using detail::refusals::run_test;

}  // namespace galpi
