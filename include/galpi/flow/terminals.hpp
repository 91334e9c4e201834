#pragma once

#include <concepts>
#include <cstddef>
#include <optional>
#include <source_location>
#include <stdexcept>
#include <utility>
#include <vector>

#include <galpi/flow/detail/stage.hpp>
#include <galpi/flow/transform.hpp>
#include <galpi/job/scope.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/gcc12_guard.hpp>

// Terminals run a flow. Each but launch_in gives a Task, which owns the flow and the callable. The
// callable may be plain or suspending, and mutable. The task throws what the flow throws.

namespace galpi {

/// A terminal needed an element, and the flow had none.
class GALPI_EXCEPTION NoSuchElement : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// flows::single met a second element.
class GALPI_EXCEPTION TooManyElements : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

[[noreturn]] GALPI_API void throw_no_element(const char* terminal);
[[noreturn]] GALPI_API void throw_second_element();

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

template <class Up, class T = FlowElement<Up>>
Task<std::vector<T>> gather_flow(Up upstream) {
  std::vector<T> all;
  const auto add = [&](T&& element) { all.push_back(std::move(element)); };
  co_await upstream.feed(CallSink<T, decltype(add)>{add});
  co_return std::move(all);
}

template <class T, class F>
struct FindSink {
  Task<> push(T&& element) { return judge(test, element, *this); }
  Task<> decide(bool verdict, T&& element) {
    if (verdict != wanted) return {};
    found.emplace(std::move(element));
    return stop_upstream(stopped);
  }

  F& test;
  bool wanted;
  std::optional<T>& found;
  bool& stopped;
};

struct AnyElement {
  bool operator()(const auto& /*element*/) const noexcept { return true; }
};

/// The first element for which `test` gives `wanted`.
template <class Up, class F, class T = FlowElement<Up>>
Task<std::optional<T>> find_in_flow(Up upstream, F test, bool wanted = true) {
  std::optional<T> found;
  bool stopped = false;
  co_await until_stopped(upstream.feed(FindSink<T, F>{test, wanted, found, stopped}), stopped);
  co_return std::move(found);
}

template <class T>
Task<T> require_element(Task<std::optional<T>> search, const char* terminal) {
  std::optional<T> found = co_await search;
  if (!found) throw_no_element(terminal);
  co_return std::move(*found);
}

template <class T>
Task<bool> presence_is(bool expected, Task<std::optional<T>> search) {
  const std::optional<T> found = co_await search;
  co_return found.has_value() == expected;
}

template <class Up, class T = FlowElement<Up>>
Task<std::optional<T>> last_of_flow(Up upstream, bool refuses_second) {
  std::optional<T> last;
  const auto keep = [&](T&& element) {
    if (last && refuses_second) throw_second_element();
    last.emplace(std::move(element));
  };
  co_await upstream.feed(CallSink<T, decltype(keep)>{keep});
  co_return std::move(last);
}

template <class T, class F>
struct ReduceSink {
  Task<> push(T&& element) {
    if (rest) return rest->push(std::move(element));
    rest.emplace(AccumulateSink<T, T, F, void>{total.emplace(std::move(element)), step});
    return {};
  }

  std::optional<T>& total;
  F& step;
  std::optional<AccumulateSink<T, T, F, void>> rest = std::nullopt;
};

template <class Up, class F, class T = FlowElement<Up>>
Task<std::optional<T>> reduce_flow(Up upstream, F step) {
  std::optional<T> total;
  const ReduceSink<T, F> sink{total, step};
  co_await upstream.feed(sink);
  co_return std::move(total);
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

/// Collects the flow in a new child of `scope`, and gives that Job. Act on elements with on_each.
inline auto launch_in(Scope& scope, std::source_location where = std::source_location::current()) {
  return detail::Pipeable([&scope, where]<class Up>(Up upstream) {
    return scope.launch(detail::collect_flow(std::move(upstream), detail::IgnoreElement()), where);
  });
}

inline auto to_vector() {
  return detail::Pipeable(
      []<class Up>(Up upstream) { return detail::gather_flow(std::move(upstream)); });
}

/// The first element that passes `test`, or an empty std::optional. It ends as take() does.
template <class F = detail::AnyElement>
auto first_or_null(F test = {}) {
  return detail::Pipeable([test = std::move(test)]<class Up>(Up upstream) mutable {
    constexpr bool fits = detail::Gives<F, bool, const FlowElement<Up>&>;
    static_assert(
        fits, "galpi: flows::first_or_null needs a callable (const element&) that gives a bool");
    if constexpr (fits) {
      return detail::find_in_flow(std::move(upstream), std::move(test));
    }
  });
}

/// The first element that passes `test`. It ends as take() does.
///
/// Throws: NoSuchElement.
template <class F = detail::AnyElement>
auto first(F test = {}) {
  return detail::Pipeable([test = std::move(test)]<class Up>(Up upstream) mutable {
    constexpr bool fits = detail::Gives<F, bool, const FlowElement<Up>&>;
    static_assert(fits, "galpi: flows::first needs a callable (const element&) that gives a bool");
    if constexpr (fits) {
      return detail::require_element(detail::find_in_flow(std::move(upstream), std::move(test)),
                                     "first");
    }
  });
}

/// Throws: NoSuchElement.
inline auto last() {
  return detail::Pipeable([]<class Up>(Up upstream) {
    return detail::require_element(detail::last_of_flow(std::move(upstream), false), "last");
  });
}

/// The only element.
///
/// Throws: NoSuchElement, or TooManyElements as soon as a second comes.
inline auto single() {
  return detail::Pipeable([]<class Up>(Up upstream) {
    return detail::require_element(detail::last_of_flow(std::move(upstream), true), "single");
  });
}

/// Whether an element passes `test`. It ends at the first that does.
template <class F>
auto any(F test) {
  return detail::Pipeable([test = std::move(test)]<class Up>(Up upstream) mutable {
    constexpr bool fits = detail::Gives<F, bool, const FlowElement<Up>&>;
    static_assert(fits, "galpi: flows::any needs a callable (const element&) that gives a bool");
    if constexpr (fits) {
      return detail::presence_is(true, detail::find_in_flow(std::move(upstream), std::move(test)));
    }
  });
}

/// Whether every element passes `test`. It ends at the first that does not.
template <class F>
auto all(F test) {
  return detail::Pipeable([test = std::move(test)]<class Up>(Up upstream) mutable {
    constexpr bool fits = detail::Gives<F, bool, const FlowElement<Up>&>;
    static_assert(fits, "galpi: flows::all needs a callable (const element&) that gives a bool");
    if constexpr (fits) {
      return detail::presence_is(false,
                                 detail::find_in_flow(std::move(upstream), std::move(test), false));
    }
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

}  // namespace flows
}  // namespace galpi
