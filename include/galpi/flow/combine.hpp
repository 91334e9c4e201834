#pragma once

#include <concepts>
#include <iterator>
#include <tuple>
#include <utility>

#include <galpi/flow/detail/combine.hpp>
#include <galpi/flow/detail/zip.hpp>
#include <galpi/flow/transform.hpp>

// Operators that join flows, in one scope with the downstream. The first error cancels the rest,
// and so does an input that ends as cancelled. Their callable may be plain or suspending, and runs
// in the collector's coroutine.

namespace galpi {

namespace detail {

template <class R>
concept RangeOfFlows = requires(R& range) {
  { *std::ranges::begin(range) } -> AnyFlow;
};

template <class R>
using InputsIn = RangeOfInputs<FlowElement<decltype(*std::ranges::begin(std::declval<R&>()))>>;

}  // namespace detail

/// `combine(a, b, c, join)` emits `join(x, y, z)` of the newest elements of any number of flows,
/// once each has given one. Elements that have arrived together give one result, so a slow
/// collector skips stale ones. It completes when all the flows have.
template <AnyFlow First, class Next, class... Rest>
[[nodiscard]] auto combine(First first, Next next, Rest... rest) {
  const auto make = [](auto inputs, auto join) {
    return detail::combine_inputs(std::move(inputs), std::move(join));
  };
  return detail::with_listed_inputs(make, std::tie(first, next, rest...),
                                    std::index_sequence_for<Next, Rest...>());
}

/// The same for a range of flows of T, where `join` takes a `const std::vector<T>&`. With no flows,
/// it completes at once.
template <detail::RangeOfFlows Range, class F>
[[nodiscard]] auto combine(Range inputs, F join) {
  return detail::combine_inputs(detail::InputsIn<Range>(std::in_place, inputs), std::move(join));
}

/// As combine, but the callable takes a FlowCollector<R>& first, and emits any number of elements.
template <class R, AnyFlow First, class Next, class... Rest>
[[nodiscard]] auto combine_transform(First first, Next next, Rest... rest) {
  const auto make = [](auto inputs, auto body) {
    return detail::transform_inputs<R>(std::move(inputs), std::move(body));
  };
  return detail::with_listed_inputs(make, std::tie(first, next, rest...),
                                    std::index_sequence_for<Next, Rest...>());
}
template <class R, detail::RangeOfFlows Range, class F>
[[nodiscard]] auto combine_transform(Range inputs, F body) {
  return detail::transform_inputs<R>(detail::InputsIn<Range>(std::in_place, inputs),
                                     std::move(body));
}

namespace flows {

/// Emits `join(a, b)` for the first elements of the upstream and `other`, then for the second, and
/// so on. When either completes, it lets the downstream finish, cancels the other and completes.
/// An element of the upstream waits for its partner even if a buffer before it has failed
/// meanwhile.
template <AnyFlow Other, class F>
auto zip(Other other, F join) {
  return detail::Pipeable(
      [other = std::move(other), join = std::move(join)]<class Up>(Up upstream) mutable {
        using A = FlowElement<Up>;
        using B = FlowElement<Other>;
        using Pair = std::pair<A, B>;
        constexpr bool fits = detail::GivesValue<const F, A, B>;
        static_assert(fits,
                      "galpi: flows::zip needs a callable (element, other element) that gives a "
                      "value and is not mutable");
        if constexpr (fits) {
          return flow<Pair>([first = Flow<A>(std::move(upstream)),
                             second = Flow<B>(std::move(other))](FlowCollector<Pair>& out) {
                   return coroutine_scope(
                       [&](Scope& both) { return detail::run_zip(both, first, second, out); });
                 }) |
                 map([join = std::move(join)](Pair&& pair) {
                   return std::invoke(join, std::move(pair.first), std::move(pair.second));
                 });
        }
      });
}

/// galpi::combine() of the upstream and `other`.
template <AnyFlow Other, class F>
auto combine(Other other, F join) {
  return detail::Pipeable(
      [other = std::move(other), join = std::move(join)]<class Up>(Up upstream) mutable {
        constexpr bool fits =
            detail::GivesValue<const F, const FlowElement<Up>&, const FlowElement<Other>&>;
        static_assert(fits,
                      "galpi: flows::combine needs a callable (const element&, const other "
                      "element&) that gives a value and is not mutable");
        if constexpr (fits) {
          return galpi::combine(std::move(upstream), std::move(other), std::move(join));
        }
      });
}

/// galpi::combine_transform() of the upstream and `other`.
template <class R, AnyFlow Other, class F>
auto combine_transform(Other other, F body) {
  return detail::Pipeable(
      [other = std::move(other), body = std::move(body)]<class Up>(Up upstream) mutable {
        return galpi::combine_transform<R>(std::move(upstream), std::move(other), std::move(body));
      });
}

}  // namespace flows
}  // namespace galpi
