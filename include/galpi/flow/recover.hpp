#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <utility>

#include <galpi/flow/detail/stage.hpp>
#include <galpi/job/cancellation.hpp>
#include <galpi/platform/compiler.hpp>

// Operators that handle the upstream's errors. They never see a cancellation, nor an error of the
// downstream, nor one that comes after the downstream was cut off in the middle of an element.

namespace galpi {

namespace detail {

/// Awaits `upstream`, and gives its error or null. If `is_inside`, it throws the error instead.
GALPI_API Task<std::exception_ptr> error_of_upstream(Task<> upstream, const bool& is_inside);

/// Throws: `error`, unless it is an E.
template <class E>
const E& error_as(const std::exception_ptr& error) {
  if constexpr (std::is_same_v<E, std::exception_ptr>) {
    return error;  // NOLINT(bugprone-return-const-ref-from-parameter): it is no temporary
  } else {
    try {
      std::rethrow_exception(error);
    } catch (const E& typed) {
      return typed;  // It is the object that `error` owns.
    }
  }
}

template <class E, class F>
struct CatchStage {
  template <class Up, class S>
  Task<> feed(const Up& upstream, S sink) const {
    using T = FlowElement<Up>;
    Outlet<T, S> outlet(std::move(sink));
    co_await outlet.open();
    const WatchedSink<T, Outlet<T, S>> watched{outlet, outlet.is_inside()};
    const std::exception_ptr error =
        co_await error_of_upstream(upstream.feed(watched), outlet.is_inside());
    if (error) co_await start_action(handler, outlet.collector(), error_as<E>(error));
  }

  F handler;
};

struct AnyError {
  bool operator()(const std::exception_ptr& /*error*/) const noexcept { return true; }
};

/// `test` takes an error and the number of the attempt, perhaps after a FlowCollector.
template <class F>
struct RetryStage {
  template <class Up, class S>
  Task<> feed(const Up& upstream, S sink) const {
    using T = FlowElement<Up>;
    Outlet<T, S> outlet(std::move(sink));
    co_await outlet.open();
    const WatchedSink<T, Outlet<T, S>> watched{outlet, outlet.is_inside()};
    for (std::size_t attempt = 0;; ++attempt) {
      const std::exception_ptr error =
          co_await error_of_upstream(upstream.feed(watched), outlet.is_inside());
      if (!error) co_return;
      if (attempt >= most) std::rethrow_exception(error);
      const bool again = static_cast<bool>(co_await ask(outlet.collector(), error, attempt));
      if (!again) std::rethrow_exception(error);
      // A test that has swallowed the downstream's error must not start the upstream.
      co_await outlet.open();
      co_await ensure_active();
    }
  }

  template <class T>
  auto ask(FlowCollector<T>& out, const std::exception_ptr& error,
           const std::size_t& attempt) const {
    if constexpr (std::invocable<const F&, const std::exception_ptr&, std::size_t>) {
      return invoke_as_task(test, error, attempt);
    } else {
      return invoke_as_task(test, out, error, attempt);
    }
  }

  std::size_t most;
  F test;
};

}  // namespace detail

namespace flows {

/// Calls `handler(const E&)` for an error of type E, and completes. By default that is any error,
/// as a std::exception_ptr. The handler may take a FlowCollector<T>& first, and may suspend.
template <class E = std::exception_ptr, class F>
auto catch_error(F handler) {
  return detail::Pipeable([handler = std::move(handler)]<class Up>(Up upstream) mutable {
    constexpr bool fits = detail::FlowAction<F, FlowElement<Up>, const E&>;
    static_assert(fits,
                  "galpi: flows::catch_error<E> needs a callable (const E&) or (FlowCollector<T>&, "
                  "const E&) that is not mutable. By default E is std::exception_ptr.");
    if constexpr (fits) {
      return detail::add_stage<FlowElement<Up>>(std::move(upstream),
                                                detail::CatchStage<E, F>{std::move(handler)});
    }
  });
}

/// Collects the upstream again for as long as `test(std::exception_ptr, attempt)` says so, where
/// `attempt` counts from 0. The test may suspend, to back off, and may take a FlowCollector<T>&
/// first.
///
/// Cancellation: checks before each new attempt.
template <class F>
auto retry_when(F test) {
  return detail::Pipeable([test = std::move(test)]<class Up>(Up upstream) mutable {
    constexpr bool fits = detail::Gives<const F, bool, const std::exception_ptr&, std::size_t> ||
                          detail::Gives<const F, bool, FlowCollector<FlowElement<Up>>&,
                                        const std::exception_ptr&, std::size_t>;
    static_assert(fits,
                  "galpi: flows::retry_when needs a callable (std::exception_ptr, std::size_t), "
                  "perhaps after a FlowCollector<T>&, that gives a bool and is not mutable");
    if constexpr (fits) {
      return detail::add_stage<FlowElement<Up>>(std::move(upstream),
                                                detail::RetryStage<F>{SIZE_MAX, std::move(test)});
    }
  });
}

/// The same, at most `retries` times, and only for errors that pass `test(std::exception_ptr)`.
template <class F = detail::AnyError>
auto retry(std::size_t retries, F test = {}) {
  static_assert(
      detail::Gives<const F, bool, const std::exception_ptr&>,
      "galpi: flows::retry needs a callable (std::exception_ptr) that gives a bool and is "
      "not mutable");
  auto adapted = [test = std::move(test)](const std::exception_ptr& error, std::size_t) {
    return std::invoke(test, error);
  };
  using Stage = detail::RetryStage<decltype(adapted)>;
  return detail::Pipeable(
      [stage = Stage{retries, std::move(adapted)}]<class Up>(Up upstream) mutable {
        return detail::add_stage<FlowElement<Up>>(std::move(upstream), std::move(stage));
      });
}

}  // namespace flows
}  // namespace galpi
