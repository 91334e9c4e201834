#pragma once

#include <concepts>
#include <cstdint>
#include <ranges>
#include <type_traits>
#include <utility>

#include <galpi/job/detail/parallel_loop.hpp>
#include <galpi/job/when_all.hpp>

namespace galpi {

namespace detail {

template <class Range, class F>
constexpr void check_loop() {
  static_assert(std::invocable<std::decay_t<F>&, LoopElement<Range>>,
                "galpi: this loop cannot call its function with an element of the range");
  refuse_what_gcc12_corrupts<F>();
}

/// So that an initial 0 does not cut a sum of doubles or of 64-bit numbers down to an int.
template <class Initial, class Value>
using TotalOf = typename std::conditional_t<requires {
  typename std::common_type_t<Initial, Value>;
}, std::common_type<Initial, Value>, std::type_identity<Initial>>::type;

/// parallel_reduce with a `combine` that suspends, as a tree of when_all.
template <class Range, class F, class Total, class Combine>
class SuspendingReduction {
 public:
  static Task<Total> run(Range range, F action, Total initial, Combine combine) {
    SuspendingReduction self{LoopElements<Range&>(range), action, combine};
    const std::uint64_t size = self.elements_.open();
    co_await ensure_active();
    if (size == 0) co_return initial;
    Total rest = co_await self.reduce(0, size);
    co_return co_await invoke_as_task(combine, std::move(initial), std::move(rest));
  }

 private:
  SuspendingReduction(LoopElements<Range&> elements, F& action, Combine& combine)
      : elements_(std::move(elements)), action_(action), combine_(combine) {}

  Task<Total> reduce(std::uint64_t first, std::uint64_t size) {
    if (size == 1) {
      auto&& element = elements_[first];
      if constexpr (Suspending<std::invoke_result_t<F&, LoopElement<Range>>>) {
        co_return co_await invoke_as_task(action_, std::forward<decltype(element)>(element));
      } else {
        co_return std::invoke(action_, std::forward<decltype(element)>(element));
      }
    }
    auto halves =
        co_await when_all(reduce(first, size / 2), reduce(first + size / 2, size - size / 2));
    co_return co_await invoke_as_task(combine_, std::get<0>(std::move(halves)),
                                      std::get<1>(std::move(halves)));
  }

  LoopElements<Range&> elements_;
  F& action_;
  Combine& combine_;
};

}  // namespace detail

/// Calls `action(element)`, which may suspend, for each element of `range`, on all the threads of
/// the caller's dispatcher. Each call is a child, as in when_all. Plain calls are made in batches,
/// whose size follows the time that they take.
///
/// The result is an Operation, which also converts to a Task.
///
/// Cancellation: as when_all. A batch of plain calls that has begun runs to its end.
/// Threading: several threads call the one `action` at once.
/// Lifetime: it owns an rvalue range, and refers to an lvalue. A range without random access is
///   read to its end first.
/// Throws: as when_all; Misuse for more than 2^31 elements, if `action` suspends.
template <std::ranges::input_range Range, class F>
[[nodiscard]] auto parallel_for(Range&& range, F&& action) {
  detail::check_loop<Range, F>();
  detail::refuse_discarded_work<CallResult<std::decay_t<F>, detail::LoopElement<Range>>>();
  return detail::ParallelLoop<Range, std::decay_t<F>, detail::NoTotal, detail::NoTotal>(
      std::forward<Range>(range), std::forward<F>(action), {}, detail::NoTotal());
}

/// As parallel_for, and gives `initial` and the results of `transform`, combined in the range's
/// order. The total has the common type of `initial` and those results.
///
/// `combine(total, total)` may suspend too. It must be associative, since the grouping differs from
/// run to run, but need not be commutative. `initial` is used once.
template <std::ranges::input_range Range, class Initial, class F, class Combine>
[[nodiscard]] auto parallel_reduce(Range&& range, Initial initial, F&& transform,
                                   Combine&& combine) {
  detail::check_loop<Range, F>();
  detail::refuse_what_gcc12_corrupts<Combine>();
  using Action = std::decay_t<F>;
  using Combiner = std::decay_t<Combine>;
  using Value = CallResult<Action, detail::LoopElement<Range>>;
  using Total = detail::TotalOf<Initial, std::remove_cvref_t<Value>>;
  static_assert(std::convertible_to<Value, Total> && std::invocable<Combiner&, Total, Total>,
                "galpi: parallel_reduce combines two totals, so `transform` must give what "
                "converts to a total, and `combine` must take two of them");
  if constexpr (Suspending<std::invoke_result_t<Combiner&, Total, Total>>) {
    return detail::SuspendingReduction<Range, Action, Total, Combiner>::run(
        std::forward<Range>(range), std::forward<F>(transform), Total(std::move(initial)),
        std::forward<Combine>(combine));
  } else {
    return detail::ParallelLoop<Range, Action, Total, Combiner>(
        std::forward<Range>(range), std::forward<F>(transform), Total(std::move(initial)),
        std::forward<Combine>(combine));
  }
}

}  // namespace galpi
