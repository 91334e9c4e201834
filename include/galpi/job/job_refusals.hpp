#pragma once

#include <concepts>
#include <type_traits>

#include <galpi/platform/refused.hpp>

namespace galpi::detail {

namespace refusals {

template <class T>
struct DeferredRefusals {
  template <std::same_as<std::remove_cvref_t<T>> Value>
  operator Value() const GALPI_REFUSED("galpi: write `co_await deferred.await()` for its value.");
  void get() const GALPI_REFUSED(
      "galpi: write `co_await deferred.await()` for its value, or outside a coroutine "
      "`run_blocking(deferred.await())`.");
};

struct NoJobs {
  template <class T>
  NoJobs(const T&) GALPI_REFUSED(
      "galpi: await_all takes the Deferreds that async() gives, and join_all any Jobs. For tasks "
      "that have not begun, use when_all.");
};
template <class = void>
void await_all(NoJobs, ...);
template <class = void>
void join_all(NoJobs, ...);

struct NoContinuationBlock {
  template <class T>
  NoContinuationBlock(const T&) GALPI_REFUSED(
      "galpi: name the result type, and take a continuation of it, as in "
      "`suspend_cancellable_coroutine<int>([](CancellableContinuation<int> k) { ... })`.");
};
template <class = void>
void suspend_cancellable_coroutine(NoContinuationBlock);

}  // namespace refusals

using refusals::DeferredRefusals;

}  // namespace galpi::detail
