#pragma once

#include <concepts>
#include <utility>

#include <galpi/core/callback.hpp>
#include <galpi/core/result.hpp>
#include <galpi/flow/detail/stage.hpp>
#include <galpi/platform/compiler.hpp>

// Operators that act at some moment of a collection. Each action may be plain or suspending.
// Collections share it, so it is called as const.

namespace galpi {

namespace detail {

template <class T, class F, class S>
struct EachSink {
  Task<> push(T&& element) {
    check_action<F, const T&>();
    if constexpr (SuspendsOn<F, const T&>) {
      return act_later(std::move(element));
    } else {
      static_cast<void>(std::invoke(action, std::as_const(element)));
      return down.push(std::move(element));
    }
  }
  Task<> act_later(T element) {
    co_await std::invoke(action, std::as_const(element));
    if (Task<> rest = down.push(std::move(element)); rest.valid()) co_await rest;
  }

  F action;
  S down;
};

template <class F>
struct StartStage {
  template <class Up, class S>
  Task<> feed(const Up& upstream, S sink) const {
    Outlet<FlowElement<Up>, S> outlet(std::move(sink));
    co_await outlet.open();
    co_await start_action(action, outlet.collector());
    // An action that has swallowed the downstream's error must not start the upstream.
    co_await outlet.open();
    co_await upstream.feed(SinkRef<decltype(outlet)>{outlet});
  }

  F action;
};

/// Awaits `upstream` and then `action(outcome)`.
GALPI_API Task<> run_then_complete(Task<> upstream, Callback<Task<>(const Result<>&)> action);

template <class F>
struct CompletionStage {
  template <class Up, class S>
  Task<> feed(const Up& upstream, S sink) const {
    Outlet<FlowElement<Up>, S> outlet(std::move(sink), /*may_close=*/true);
    co_await outlet.open();
    const auto act = [&](const Result<>& outcome) -> Task<> {
      if (!outcome.is_success()) outlet.close(outcome);
      co_await start_action(action, outlet.collector(), outcome);
    };
    co_await run_then_complete(upstream.feed(SinkRef<decltype(outlet)>{outlet}), act);
  }

  F action;
};

template <class F>
struct EmptyStage {
  template <class Up, class S>
  Task<> feed(const Up& upstream, S sink) const {
    using T = FlowElement<Up>;
    Outlet<T, S> outlet(std::move(sink));
    co_await outlet.open();
    bool is_empty = true;
    const auto note = [&](const T& /*element*/) { is_empty = false; };
    co_await upstream.feed(EachSink<T, decltype(note)&, decltype(outlet)&>{note, outlet});
    if (is_empty) co_await start_action(action, outlet.collector());
  }

  F action;
};

}  // namespace detail

namespace flows {

/// Calls `action(element)` before it passes the element on.
template <class F>
auto on_each(F action) {
  return detail::Pipeable([action = std::move(action)]<class Up>(Up upstream) mutable {
    constexpr bool fits = std::invocable<const F&, const FlowElement<Up>&>;
    static_assert(fits,
                  "galpi: flows::on_each needs a callable (const element&) that is not mutable");
    if constexpr (fits) {
      return detail::add_stage<FlowElement<Up>>(
          std::move(upstream),
          detail::WrappingStage<detail::EachSink, const F&>{std::move(action)});
    }
  });
}

/// Calls `action()` or `action(FlowCollector<T>&)` before the upstream starts.
template <class F>
auto on_start(F action) {
  return detail::Pipeable([action = std::move(action)]<class Up>(Up upstream) mutable {
    constexpr bool fits = detail::FlowAction<F, FlowElement<Up>>;
    static_assert(fits,
                  "galpi: flows::on_start needs a callable () or (FlowCollector<T>&) that is not "
                  "mutable");
    if constexpr (fits) {
      return detail::add_stage<FlowElement<Up>>(std::move(upstream),
                                                detail::StartStage<F>{std::move(action)});
    }
  });
}

/// Calls `action(const Result<>&)` when the upstream has ended, however that was, and then carries
/// on as the upstream did. The action may take a FlowCollector<T>& first, to emit after a success.
/// After anything else an emit ends the action, with the same error or as cancelled.
///
/// Cancellation: after an error or a cancellation, the action cannot be cancelled.
/// Throws: an error of the action replaces the outcome, with the upstream's in suppressed_errors().
template <class F>
auto on_completion(F action) {
  return detail::Pipeable([action = std::move(action)]<class Up>(Up upstream) mutable {
    constexpr bool fits = detail::FlowAction<F, FlowElement<Up>, const Result<>&>;
    static_assert(fits,
                  "galpi: flows::on_completion needs a callable (const Result<>&) or "
                  "(FlowCollector<T>&, const Result<>&) that is not mutable");
    if constexpr (fits) {
      return detail::add_stage<FlowElement<Up>>(std::move(upstream),
                                                detail::CompletionStage<F>{std::move(action)});
    }
  });
}

/// Calls `action()` or `action(FlowCollector<T>&)` if the upstream completes without an element.
template <class F>
auto on_empty(F action) {
  return detail::Pipeable([action = std::move(action)]<class Up>(Up upstream) mutable {
    constexpr bool fits = detail::FlowAction<F, FlowElement<Up>>;
    static_assert(fits,
                  "galpi: flows::on_empty needs a callable () or (FlowCollector<T>&) that is not "
                  "mutable");
    if constexpr (fits) {
      return detail::add_stage<FlowElement<Up>>(std::move(upstream),
                                                detail::EmptyStage<F>{std::move(action)});
    }
  });
}

}  // namespace flows
}  // namespace galpi
