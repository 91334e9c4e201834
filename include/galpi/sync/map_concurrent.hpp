#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

#include <galpi/job/cancellation.hpp>
#include <galpi/job/scopes.hpp>
#include <galpi/sync/detail/call_for_value.hpp>
#include <galpi/sync/semaphore.hpp>

namespace galpi {

namespace detail {

/// An element as a child keeps it. That of a single-pass range is gone after the next step.
template <class Range, class Reference = std::ranges::range_reference_t<Range>>
using MappedInput =
    std::conditional_t<std::ranges::forward_range<Range> && std::is_lvalue_reference_v<Reference>,
                       Reference, std::ranges::range_value_t<Range>>;

template <class Range, class F>
using Mapped = std::remove_cvref_t<CallResult<F, MappedInput<Range>>>;

template <class R>
using MappedAll = std::conditional_t<std::is_void_v<R>, void, std::vector<R>>;

template <class Input, class F, class Output>
Task<> map_one(F& transform, Input input, Output* output, Permit /*held*/) {
  if constexpr (std::is_void_v<Output>) {
    co_await invoke_as_task(transform, std::forward<Input>(input));
  } else {
    output->emplace(co_await call_for_value(transform, std::forward<Input>(input)));
  }
}

template <class Range, class F, class NextOutput>
Task<> map_each(Scope& scope, Range& range, Semaphore& slots, F& transform,
                NextOutput next_output) {
  using Input = MappedInput<Range>;
  // The range is advanced only with a permit in hand, so it is never read ahead of the limit.
  Permit slot = co_await slots.acquire();
  for (auto place = std::ranges::begin(range); place != std::ranges::end(range); ++place) {
    if constexpr (std::is_reference_v<Input>) {
      scope.launch(map_one<Input>(transform, *place, next_output(), std::move(slot)));
    } else {
      scope.launch(
          map_one<Input>(transform, std::ranges::iter_move(place), next_output(), std::move(slot)));
    }
    slot = co_await slots.acquire();
    co_await ensure_active();
  }
}

template <class Range, class F, class R = Mapped<Range, F>>
Task<MappedAll<R>> map_all(Range range, std::size_t limit, F transform) {
  if (limit == 0) throw Misuse("map_concurrent needs a limit of at least 1");
  Semaphore slots(limit);
  std::list<std::optional<std::conditional_t<std::is_void_v<R>, bool, R>>> outputs;
  const auto next_output = [&] {
    if constexpr (std::is_void_v<R>) {
      return static_cast<void*>(nullptr);
    } else {
      return &outputs.emplace_back();
    }
  };
  co_await coroutine_scope(
      [&](Scope& scope) { return map_each(scope, range, slots, transform, next_output); });
  if constexpr (!std::is_void_v<R>) {
    std::vector<R> results;
    results.reserve(outputs.size());
    for (auto& output : outputs) {
      if (!output) throw_abandoned("a call of map_concurrent's function cancelled itself");
      results.push_back(std::move(*output));
    }
    co_return results;
  }
}

}  // namespace detail

/// Calls `transform(element)`, which may suspend, for each element of `range`, with at most `limit`
/// calls in flight, and gives a vector of their results in the range's order; nothing if they are
/// void. The calls run on the caller's dispatcher. Elements of a single-pass range are moved from.
///
/// Cancellation: cancels the calls in flight, and starts no more.
/// Lifetime: it owns an rvalue range, and refers to an lvalue.
/// Throws: the first error, once the other calls have been cancelled; Misuse if `limit` is 0.
template <std::ranges::input_range Range, class F>
auto map_concurrent(Range&& range, std::size_t limit, F&& transform) {
  static_assert(std::invocable<std::decay_t<F>&, detail::MappedInput<Range>>,
                "galpi: map_concurrent cannot call this function with an element of the range");
  detail::refuse_what_gcc12_corrupts<F>();
  return detail::map_all<Range, std::decay_t<F>>(std::forward<Range>(range), limit,
                                                 std::forward<F>(transform));
}

}  // namespace galpi
