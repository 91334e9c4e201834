#pragma once

#include <optional>
#include <stdexcept>
#include <utility>

#include <galpi/flow/detail/stage.hpp>
#include <galpi/platform/compiler.hpp>

// Terminals that look for one element. Each gives a Task, which owns the flow and the test, and
// throws what the flow throws. The test may be plain or suspending, and mutable.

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

template <class T>
struct OnlySink {
  Task<> push(T&& element) const {
    if (only) {
      only.reset();
      return stop_upstream(stopped);
    }
    only.emplace(std::move(element));
    return {};
  }

  std::optional<T>& only;
  bool& stopped;
};

template <class Up, class T = FlowElement<Up>>
Task<std::optional<T>> only_of_flow(Up upstream) {
  std::optional<T> only;
  bool stopped = false;
  co_await until_stopped(upstream.feed(OnlySink<T>{only, stopped}), stopped);
  co_return std::move(only);
}

}  // namespace detail

namespace flows {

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

/// The last element, or an empty std::optional.
inline auto last_or_null() {
  return detail::Pipeable(
      []<class Up>(Up upstream) { return detail::last_of_flow(std::move(upstream), false); });
}

/// Throws: NoSuchElement.
inline auto last() {
  return detail::Pipeable([]<class Up>(Up upstream) {
    return detail::require_element(detail::last_of_flow(std::move(upstream), false), "last");
  });
}

/// The only element, or an empty std::optional if there is none or a second. At a second it ends as
/// take() does.
inline auto single_or_null() {
  return detail::Pipeable(
      []<class Up>(Up upstream) { return detail::only_of_flow(std::move(upstream)); });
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

/// Whether no element passes `test`. It ends at the first that does.
template <class F>
auto none(F test) {
  return detail::Pipeable([test = std::move(test)]<class Up>(Up upstream) mutable {
    constexpr bool fits = detail::Gives<F, bool, const FlowElement<Up>&>;
    static_assert(fits, "galpi: flows::none needs a callable (const element&) that gives a bool");
    if constexpr (fits) {
      return detail::presence_is(false, detail::find_in_flow(std::move(upstream), std::move(test)));
    }
  });
}

}  // namespace flows
}  // namespace galpi
