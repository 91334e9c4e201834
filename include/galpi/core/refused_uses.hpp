#pragma once

#include <concepts>
#include <type_traits>

#include <galpi/platform/refused.hpp>

namespace galpi {
class Caller;
}

namespace galpi::detail {

namespace refusals {

/// The result of what has been refused. It fits anywhere, so that no other error follows.
struct Refused {
  template <class T>
  operator T() const;
  Refused operator|(auto&& op) const;
  bool suspend(Caller caller);
  Refused resume();
};

/// A base of what gives a T when it is awaited. It is not for an operation that gives a user's
/// type: that converts to a Task too, so a choice of `f(T)` and `f(Task<T>)` would be ambiguous.
template <class T>
struct NotYetAValue {
  template <std::same_as<std::remove_cvref_t<T>> Value>
  operator Value() const GALPI_REFUSED(
      "galpi: write co_await before this to get its value. Outside a coroutine, pass it to "
      "run_blocking().");
};

/// A base of what gives its elements through `co_await next()`.
struct PulledByNext {
  template <class = void>
  void begin() const GALPI_REFUSED(
      "galpi: a range-for cannot suspend. Write `while (auto element = co_await source.next())`.");
  template <class = void>
  void end() const = delete;
};

}  // namespace refusals

using refusals::NotYetAValue;
using refusals::PulledByNext;

}  // namespace galpi::detail
