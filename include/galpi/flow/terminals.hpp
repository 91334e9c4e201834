#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <optional>
#include <source_location>
#include <utility>

#include <galpi/flow/detail/stage.hpp>
#include <galpi/flow/gather.hpp>
#include <galpi/flow/search.hpp>
#include <galpi/flow/transform.hpp>
#include <galpi/job/scope.hpp>
#include <galpi/platform/gcc12_guard.hpp>

// Terminals run a flow. Each but launch_in gives a Task, which owns the flow and the callable. The
// callable may be plain or suspending, and mutable. The task throws what the flow throws.
//
// This header has those that act on every element, and includes the others.

namespace galpi {

namespace detail {

template <class Up, class F>
Task<> collect_flow(Up upstream, F action) {
  co_await upstream.feed(CallSink<FlowElement<Up>, F>{action});
}

struct IgnoreElement {
  void operator()(const auto& /*element*/) const noexcept {}
};

template <class Up, class A, class F>
Task<A> fold_flow(Up upstream, A total, F step) {
  co_await upstream.feed(AccumulateSink<FlowElement<Up>, A, F, void>{total, step});
  co_return std::move(total);
}

template <class Up, class F, class T = FlowElement<Up>>
Task<std::optional<T>> reduce_flow(Up upstream, F step) {
  std::optional<T> total;
  const ReduceSink<T, F, void> sink{total, step};
  co_await upstream.feed(sink);
  co_return std::move(total);
}

/// Calls `action(index, element)`. The index is a member, since the action may take a reference.
template <class F>
struct IndexedAction {
  template <class T>
  decltype(auto) operator()(T&& element) {
    index = next++;
    return std::invoke(action, std::as_const(index), std::forward<T>(element));
  }

  F action;
  std::size_t index = 0;
  std::size_t next = 0;
};

template <class T, class F>
struct CountSink {
  Task<> push(T&& element) { return judge(test, element, *this); }
  Task<> decide(bool passes, T&& /*element*/) {
    if (passes) ++count;
    return {};
  }

  F& test;
  std::size_t& count;
};

template <class Up, class F>
Task<std::size_t> count_in_flow(Up upstream, F test) {
  std::size_t count = 0;
  co_await upstream.feed(CountSink<FlowElement<Up>, F>{test, count});
  co_return count;
}

}  // namespace detail

namespace flows {

/// Calls `action(element)` for each element, or without an action just runs the flow.
template <class F = detail::IgnoreElement>
auto collect(F&& action = F()) {
  detail::refuse_what_gcc12_corrupts<F>();
  return detail::Pipeable([action = std::forward<F>(action)]<class Up>(Up upstream) mutable {
    constexpr bool fits = std::invocable<std::decay_t<F>&, FlowElement<Up>>;
    static_assert(fits, "galpi: flows::collect needs a callable (element)");
    if constexpr (fits) {
      return detail::collect_flow(std::move(upstream), std::move(action));
    }
  });
}

/// Calls `action(index, element)` for each element. The index is a std::size_t, from 0.
template <class F>
auto collect_indexed(F&& action) {
  detail::refuse_what_gcc12_corrupts<F>();
  return detail::Pipeable([action = std::forward<F>(action)]<class Up>(Up upstream) mutable {
    using Action = std::decay_t<F>;
    constexpr bool fits = std::invocable<Action&, const std::size_t&, FlowElement<Up>>;
    static_assert(fits, "galpi: flows::collect_indexed needs a callable (std::size_t, element)");
    if constexpr (fits) {
      return detail::collect_flow(std::move(upstream),
                                  detail::IndexedAction<Action>{std::move(action)});
    }
  });
}

/// Collects the flow in a new child of `scope`, and gives that Job. Act on elements with on_each.
inline auto launch_in(Scope& scope, std::source_location where = std::source_location::current()) {
  return detail::Pipeable([&scope, where]<class Up>(Up upstream) {
    return scope.launch(detail::collect_flow(std::move(upstream), detail::IgnoreElement()), where);
  });
}

/// Starts with `initial`, and replaces that total with `step(total, element)` for each element.
template <class A, class F>
auto fold(A initial, F step) {
  return detail::Pipeable(
      [initial = std::move(initial), step = std::move(step)]<class Up>(Up upstream) mutable {
        constexpr bool fits = detail::Gives<F, A, A, FlowElement<Up>>;
        static_assert(fits,
                      "galpi: flows::fold needs a callable (total, element) that gives the next "
                      "total");
        if constexpr (fits) {
          return detail::fold_flow(std::move(upstream), std::move(initial), std::move(step));
        }
      });
}

/// As fold(), starting with the first element.
///
/// Throws: NoSuchElement.
template <class F>
auto reduce(F step) {
  return detail::Pipeable([step = std::move(step)]<class Up>(Up upstream) mutable {
    using T = FlowElement<Up>;
    constexpr bool fits = detail::Gives<F, T, T, T>;
    static_assert(
        fits, "galpi: flows::reduce needs a callable (total, element) that gives the next total");
    if constexpr (fits) {
      return detail::require_element(detail::reduce_flow(std::move(upstream), std::move(step)),
                                     "reduce");
    }
  });
}

/// The number of elements, as a std::size_t.
inline auto count() {
  return detail::Pipeable([]<class Up>(Up upstream) {
    const auto add_one = [](std::size_t seen, const FlowElement<Up>&) { return seen + 1; };
    return detail::fold_flow(std::move(upstream), std::size_t{0}, add_one);
  });
}

/// The number of elements that pass `test`.
template <class F>
auto count(F test) {
  return detail::Pipeable([test = std::move(test)]<class Up>(Up upstream) mutable {
    constexpr bool fits = detail::Gives<F, bool, const FlowElement<Up>&>;
    static_assert(fits, "galpi: flows::count needs a callable (const element&) that gives a bool");
    if constexpr (fits) {
      return detail::count_in_flow(std::move(upstream), std::move(test));
    }
  });
}

}  // namespace flows
}  // namespace galpi
