#pragma once

#include <concepts>
#include <type_traits>
#include <utility>
#include <vector>

#include <galpi/flow/detail/stage.hpp>

// Terminals that put every element into a container. Each gives a Task, which owns the flow and
// throws what it throws.

namespace galpi {

namespace detail {

template <class C, class T>
concept Appends = requires(C& all, T&& element) { all.push_back(std::move(element)); };

template <class C, class T>
concept Assigns = requires(C& all, T&& pair) {
  all.insert_or_assign(std::move(pair).first, std::move(pair).second);
};

template <class C, class T>
concept Inserts = requires(C& all, T&& element) {
  requires std::convertible_to<T, typename C::value_type>;
  all.insert(std::move(element));
};

template <class C, class T>
struct GatherSink {
  Task<> push(T&& element) const {
    if constexpr (Appends<C, T>) {
      all.push_back(std::move(element));
    } else if constexpr (Assigns<C, T>) {
      // NOLINTNEXTLINE(bugprone-use-after-move): each member is moved once
      all.insert_or_assign(std::move(element).first, std::move(element).second);
    } else {
      all.insert(std::move(element));
    }
    return {};
  }

  C& all;
};

template <class C, class Up>
Task<C> gather_flow(Up upstream) {
  C all;
  co_await upstream.feed(GatherSink<C, FlowElement<Up>>{all});
  co_return std::move(all);
}

template <class C, class Up>
auto gather_if_it_fits(Up upstream) {
  using T = FlowElement<Up>;
  constexpr bool fits =
      std::is_default_constructible_v<C> && (Appends<C, T> || Assigns<C, T> || Inserts<C, T>);
  static_assert(fits,
                "galpi: flows::to needs a container that starts empty, and takes these elements "
                "with push_back or insert. For a map, first flows::map each element to a "
                "std::pair. For anything else, use flows::fold");
  if constexpr (fits) return gather_flow<C>(std::move(upstream));
}

/// C of the element, or else of a pair's two halves, or else void.
template <template <class...> class C, class T>
auto container_of() {
  if constexpr (requires { typename C<T>; }) {
    return std::type_identity<C<T>>();
  } else if constexpr (requires { typename C<typename T::first_type, typename T::second_type>; }) {
    return std::type_identity<C<std::remove_cvref_t<typename T::first_type>,
                                std::remove_cvref_t<typename T::second_type>>>();
  } else {
    return std::type_identity<void>();
  }
}

}  // namespace detail

namespace flows {

/// All the elements, in a sequence, a set or a map. A map takes pairs, and the last with a key
/// replaces those before it.
template <class Container>
auto to() {
  return detail::Pipeable([]<class Up>(Up upstream) {
    return detail::gather_if_it_fits<Container>(std::move(upstream));
  });
}

/// The same with the arguments left to the elements, as in `to<std::set>()` or `to<std::map>()`.
template <template <class...> class Container>
auto to() {
  return detail::Pipeable([]<class Up>(Up upstream) {
    using Deduced = typename decltype(detail::container_of<Container, FlowElement<Up>>())::type;
    return detail::gather_if_it_fits<Deduced>(std::move(upstream));
  });
}

/// All the elements, in a std::vector.
inline auto to_vector() {
  return detail::Pipeable([]<class Up>(Up upstream) {
    return detail::gather_flow<std::vector<FlowElement<Up>>>(std::move(upstream));
  });
}

}  // namespace flows
}  // namespace galpi
