#pragma once

#include <concepts>
#include <utility>

#include <galpi/flow/detail/channel_source.hpp>
#include <galpi/flow/transform.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/gcc12_guard.hpp>

// Operators for which only the newest element matters. A new one cancels the work on the one
// before, and the upstream is held until that has cleaned up, so two never overlap.

namespace galpi {

namespace detail {

/// Work that ends as cancelled without being replaced cancels `producer`, unless that is null.
template <class T>
Task<> run_latest(Flow<T> upstream, const Scope* producer, Callback<Task<>(T)> work) {
  co_await coroutine_scope([&](Scope& scope) -> Task<> {
    Job previous;
    DisposableHandle watch;
    const auto replace = [&](T&& element) -> Task<> {
      watch.dispose();
      if (previous) co_await previous.cancel_and_join();
      previous = scope.launch(CoroutineStart::undispatched, work(std::move(element))).observer();
      if (producer) watch = cancel_with_input(*producer, scope, previous);
    };
    co_await for_each_in(upstream, replace);
  });
}

/// `work(element, channel)` sends what an element becomes.
template <class R, class T, class F>
Flow<R> send_latest(Flow<T> upstream, F work) {
  auto start = [upstream = std::move(upstream), work = std::move(work)](ProducerScope<R>& out) {
    return run_latest<T>(upstream, &out, [&](T element) { return work(std::move(element), out); });
  };
  return ChannelSource<R>::running(ProducerKind::operation, std::move(start));
}

/// Runs `produce` in a child, which waits at each signal until this has taken it.
GALPI_API Task<> await_signals(Callback<Task<>(ProducerScope<Signal>&)> produce);

/// It is map_latest into a rendezvous, as in Kotlin.
template <class T, class F>
Task<> collect_latest_of(Flow<T> upstream, F action) {
  const auto produce = [&](ProducerScope<Signal>& out) {
    return run_latest<T>(upstream, nullptr, [&](T element) -> Task<> {
      co_await invoke_action(action, std::move(element));
      if (!out.is_active()) co_await LeaveIfCancelled();
      co_await SendSink<Signal>::send(out, Signal());
    });
  };
  co_await await_signals(produce);
}

}  // namespace detail

namespace flows {

/// Calls `body(FlowCollector<R>&, element)` for the newest element, and passes on what that emits
/// through a buffer of 64.
template <class R, class F>
auto transform_latest(F body) {
  return detail::Pipeable([body = std::move(body)]<class Up>(Up upstream) mutable {
    using T = FlowElement<Up>;
    constexpr bool fits = std::invocable<const F&, FlowCollector<R>&, T>;
    static_assert(fits,
                  "galpi: flows::transform_latest<R> needs a callable (FlowCollector<R>&, element) "
                  "that is not mutable");
    if constexpr (fits) {
      auto work = [body = std::move(body)](T element, ProducerScope<R>& out) -> Task<> {
        detail::Outlet<R, detail::SendSink<R>> outlet(detail::SendSink<R>{out});
        co_await outlet.open();
        co_await detail::invoke_action(body, outlet.collector(), std::move(element));
      };
      return detail::send_latest<R, T>(std::move(upstream), std::move(work));
    }
  });
}

/// Emits the flow `expand(element)` of the newest element, through a buffer of 64.
template <class F>
auto flat_map_latest(F expand) {
  return detail::Pipeable([expand = std::move(expand)]<class Up>(Up upstream) mutable {
    using T = FlowElement<Up>;
    constexpr bool fits = detail::GivesFlow<F, T>;
    static_assert(fits,
                  "galpi: flows::flat_map_latest needs a callable (element) that gives a flow and "
                  "is not mutable");
    if constexpr (fits) {
      using R = FlowElement<CallResult<const F, T>>;
      auto work = [expand = std::move(expand)](T element, ProducerScope<R>& out) -> Task<> {
        const auto inner = co_await detail::call_for_value(expand, std::move(element));
        co_await inner.feed(detail::SendSink<R>{out});
      };
      return detail::send_latest<R, T>(std::move(upstream), std::move(work));
    }
  });
}

/// Emits `change(element)` unless a newer element comes first, through a buffer of 64.
template <class F>
auto map_latest(F change) {
  return detail::Pipeable([change = std::move(change)]<class Up>(Up upstream) mutable {
    using T = FlowElement<Up>;
    constexpr bool fits = detail::GivesValue<const F, T>;
    static_assert(fits,
                  "galpi: flows::map_latest needs a callable (element) that gives a value and is "
                  "not mutable");
    if constexpr (fits) {
      using R = detail::ValueFrom<const F, T>;
      auto work = [change = std::move(change)](T element, ProducerScope<R>& out) -> Task<> {
        R changed = co_await detail::call_for_value(change, std::move(element));
        co_await detail::SendSink<R>::send(out, std::move(changed));
      };
      return detail::send_latest<R, T>(std::move(upstream), std::move(work));
    }
  });
}

/// A terminal: as collect, but a new element cancels `action` on the one before.
template <class F>
auto collect_latest(F&& action) {
  detail::refuse_what_gcc12_corrupts<F>();
  return detail::Pipeable([action = std::forward<F>(action)]<class Up>(Up upstream) mutable {
    using T = FlowElement<Up>;
    constexpr bool fits = std::invocable<std::decay_t<F>&, T>;
    static_assert(fits, "galpi: flows::collect_latest needs a callable (element)");
    if constexpr (fits) {
      return detail::collect_latest_of<T>(std::move(upstream), std::move(action));
    }
  });
}

}  // namespace flows
}  // namespace galpi
