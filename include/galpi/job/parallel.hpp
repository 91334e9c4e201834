#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

#include <galpi/job/builder_refusals.hpp>
#include <galpi/job/detail/parallel_loop.hpp>
#include <galpi/job/when_all.hpp>

namespace galpi {

namespace detail {

template <class Range, class F>
constexpr auto check_loop() {
  static_assert(std::invocable<std::decay_t<F>&, LoopElement<Range>>,
                "galpi: this loop cannot call its function with an element of the range");
  static_assert(!std::invocable<std::decay_t<F>&, LoopElement<Range>> ||
                    std::invocable<const std::decay_t<F>&, LoopElement<Range>>,
                "galpi: several threads call a loop's function at once, so it must not be mutable");
  refuse_what_gcc12_corrupts<F>();
  // A view may hold a lambda.
  if constexpr (std::ranges::view<Range> && !LazyCoroutine<Range> &&
                !std::is_trivially_destructible_v<Range>) {
    refuse_what_gcc12_corrupts<Range>();
  }
  refuse_aggregate_that_gcc12_corrupts<Range>();
}

/// So that an initial 0 does not cut a sum of doubles or of 64-bit numbers down to an int.
template <class Initial, class Value>
using TotalOf = typename std::conditional_t<requires {
  typename std::common_type_t<Initial, Value>;
}, std::common_type<Initial, Value>, std::type_identity<Initial>>::type;

/// parallel_reduce with a `combine` that suspends, as a tree of when_all.
template <class Elements, class F, class Total, class Combine>
class SuspendingReduction {
 public:
  static Task<Total> run(Elements elements, F action, Total initial, Combine combine) {
    SuspendingReduction self(elements, action, combine);
    const std::uint64_t size = elements.open();
    co_await ensure_active();
    if (size == 0) co_return initial;
    Total rest = co_await self.reduce(0, size);
    co_return co_await invoke_as_task(self.combine_, std::move(initial), std::move(rest));
  }

 private:
  SuspendingReduction(Elements& elements, const F& action, const Combine& combine)
      : elements_(elements), action_(action), combine_(combine) {}

  Task<Total> reduce(std::uint64_t first, std::uint64_t size) {
    if (size == 1) {
      auto&& element = elements_[first];
      if constexpr (Suspending<std::invoke_result_t<const F&, typename Elements::Reference>>) {
        co_return co_await invoke_as_task(action_, std::forward<decltype(element)>(element));
      } else {
        co_return std::invoke(action_, std::forward<decltype(element)>(element));
      }
    }
    auto halves =
        co_await when_all(reduce(first, size / 2), reduce(first + size / 2, size - size / 2));
    co_return co_await invoke_as_task(combine_, std::move(std::get<0>(halves)),
                                      std::move(std::get<1>(halves)));
  }

  Elements& elements_;
  const F& action_;
  const Combine& combine_;
};

template <class Combine, class Total>
concept SuspendingCombine = Suspending<std::invoke_result_t<const Combine&, Total, Total>>;

template <class Elements, class F, class Total, class Combine>
auto loop_over(Elements elements, F action, Total initial, Combine combine) {
  if constexpr (SuspendingCombine<Combine, Total>) {
    return SuspendingReduction<Elements, F, Total, Combine>::run(
        std::move(elements), std::move(action), std::move(initial), std::move(combine));
  } else {
    return ParallelLoop<Elements, F, Total, Combine>(std::move(elements), std::move(action),
                                                     std::move(initial), std::move(combine));
  }
}

template <class Range, class F, class Total, class Combine>
Task<std::conditional_t<std::is_same_v<Total, NoTotal>, void, Total>> read_and_loop(
    Range range, F action, Total initial, Combine combine) {
  LoopElements<Range> elements = co_await LoopElements<Range>::read(range);
  auto loop =
      loop_over(std::move(elements), std::move(action), std::move(initial), std::move(combine));
  co_return co_await loop;
}

template <class Range, class F, class Total, class Combine>
auto make_loop(Range&& range, F action, Total initial, Combine combine) {
  if constexpr (Indexable<Range>) {
    return loop_over(IndexedElements<Range>(std::forward<Range>(range)), std::move(action),
                     std::move(initial), std::move(combine));
  } else {
    return read_and_loop<Range>(std::forward<Range>(range), std::move(action), std::move(initial),
                                std::move(combine));
  }
}

}  // namespace detail

/// Calls `action(element)`, which may suspend, for each element of `range`, on all the threads of
/// the caller's dispatcher. Each call is a child, as in when_all. Plain calls are made in batches,
/// whose size follows the time that they take.
///
/// The result is an Operation, which also converts to a Task.
///
/// Cancellation: as when_all. Plain calls are checked at least after every 16.
/// Threading: several threads call the one `action` at once.
/// Lifetime: it owns an rvalue range, and refers to an lvalue. A range without random access is
///   read to its end first.
/// Throws: as when_all; Misuse for more than 2^31 elements, if `action` suspends.
template <std::ranges::input_range Range, class F>
[[nodiscard]] auto parallel_for(Range&& range, F&& action) {
  detail::check_loop<Range, F>();
  static_assert(!std::is_same_v<detail::LoopElement<Range>, std::vector<bool>::reference>,
                "galpi: threads cannot write to the bits of a vector<bool> at once. Use a "
                "vector<char>, or std::as_const to read it.");
  detail::refuse_discarded_work<CallResult<std::decay_t<F>, detail::LoopElement<Range>>>();
  return detail::make_loop(std::forward<Range>(range), std::forward<F>(action), detail::NoTotal(),
                           detail::NoTotal());
}

/// As parallel_for, and gives `initial` and the results of `transform`, combined in the range's
/// order. The total has the common type of `initial` and those results.
///
/// `combine(total, total)` may suspend too. It must be associative, since the grouping differs from
/// run to run, but need not be commutative. `initial` is used once.
template <std::ranges::input_range Range, class Initial, class F, class Combine>
[[nodiscard]] auto parallel_reduce(Range&& range, Initial&& initial, F&& transform,
                                   Combine&& combine) {
  detail::check_loop<Range, F>();
  detail::refuse_what_gcc12_corrupts<Combine>();
  detail::refuse_aggregate_that_gcc12_corrupts<Initial>();
  using Value = CallResult<std::decay_t<F>, detail::LoopElement<Range>>;
  using Total = detail::TotalOf<std::decay_t<Initial>, std::remove_cvref_t<Value>>;
  static_assert(std::convertible_to<Value, Total> &&
                    std::invocable<const std::decay_t<Combine>&, Total, Total>,
                "galpi: parallel_reduce combines two totals, so `transform` must give what "
                "converts to a total. `combine` must take two of them, by value or by const "
                "reference, and must not be mutable.");
  return detail::make_loop(std::forward<Range>(range), std::forward<F>(transform),
                           Total(std::forward<Initial>(initial)), std::forward<Combine>(combine));
}

using detail::refusals::parallel_for;

}  // namespace galpi
