#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include <galpi/flow/detail/stage.hpp>
#include <galpi/flow/take.hpp>
#include <galpi/support/copyable.hpp>

// Operators that let some elements by; those that then end the flow are in take.hpp. Each test may
// be plain or suspending. Collections share it, so it is called as const.

namespace galpi {

namespace detail {

template <class T, class F, class S>
struct FilterSink {
  Task<> push(T&& element) { return judge(test, element, *this); }
  Task<> decide(bool passes, T&& element) {
    if (!passes) return {};
    return down.push(std::move(element));
  }

  F test;
  S down;
};

template <class T, class F, class S>
struct FilterNotSink {
  Task<> push(T&& element) { return judge(test, element, *this); }
  Task<> decide(bool drops, T&& element) {
    if (drops) return {};
    return down.push(std::move(element));
  }

  F test;
  S down;
};

struct AfterCount {
  template <class T>
  bool operator()(const T& /*element*/) noexcept {
    if (left == 0) return true;
    --left;
    return false;
  }

  std::size_t left;
};

template <class T, class F, class S>
struct DropWhileSink {
  Task<> push(T&& element) {
    if (is_open) return down.push(std::move(element));
    return judge(test, element, *this);
  }
  Task<> decide(bool drops, T&& element) {
    if (drops) return {};
    is_open = true;
    return down.push(std::move(element));
  }

  F test;
  S down;
  bool is_open = false;
};

template <class T, class F, class S>
struct DistinctSink {
  Task<> push(T&& element) {
    if (!last) return decide(false, std::move(element));
    return judge(*this, element, *this);
  }
  auto operator()(const T& element) const { return std::invoke(are_same, *last, element); }
  Task<> decide(bool is_repeat, T&& element) {
    if (is_repeat) return {};
    last.emplace(element);
    return down.push(std::move(element));
  }

  F are_same;
  S down;
  std::optional<T> last = std::nullopt;
};

template <>
inline constexpr bool leaves_state_alone<WrappingStage<DistinctSink, const std::equal_to<>&>> =
    true;

template <class T, class F, class S>
struct DistinctKeySink {
  using Key = ValueFrom<F, const T&>;

  Task<> push(T&& element) {
    if constexpr (SuspendsOn<F, const T&>) {
      return push_later(std::move(element));
    } else {
      if (!is_new(std::invoke(key_of, std::as_const(element)))) return {};
      return down.push(std::move(element));
    }
  }
  Task<> push_later(T element) {
    Key key = co_await std::invoke(key_of, std::as_const(element));
    if (!is_new(std::move(key))) co_return;
    if (Task<> rest = down.push(std::move(element)); rest.valid()) co_await rest;
  }
  template <class K>
  bool is_new(K&& key) {
    if (last && *last == key) return false;
    last.emplace(std::forward<K>(key));
    return true;
  }

  F key_of;
  S down;
  std::optional<Key> last = std::nullopt;
};

/// A reference or a view, or what holds one, as the result of std::tie does.
template <class Key>
inline constexpr bool refers_elsewhere =
    std::is_reference_v<Key> || std::ranges::enable_borrowed_range<std::remove_cv_t<Key>>;
template <class... Parts>
inline constexpr bool refers_elsewhere<std::tuple<Parts...>> = (refers_elsewhere<Parts> || ...);
template <class First, class Second>
inline constexpr bool refers_elsewhere<std::pair<First, Second>> =
    refers_elsewhere<std::tuple<First, Second>>;
template <class Part>
inline constexpr bool refers_elsewhere<std::optional<Part>> = refers_elsewhere<Part>;

/// F gives a key for a T, which can be compared and kept after the T has gone.
template <class F, class T>
concept GivesKey =
    GivesValue<const F, const T&> && Gives<const F, ValueFrom<const F, const T&>, const T&> &&
    !refers_elsewhere<ValueFrom<const F, const T&>> &&
    requires(const ValueFrom<const F, const T&>& key) { key == key; };

}  // namespace detail

namespace flows {

/// Keeps the elements that pass `test`.
template <class F>
auto filter(F test) {
  return detail::Pipeable([test = std::move(test)]<class Up>(Up upstream) mutable {
    constexpr bool fits = detail::Gives<const F, bool, const FlowElement<Up>&>;
    static_assert(fits,
                  "galpi: flows::filter needs a callable (const element&) that gives a bool and is "
                  "not mutable");
    if constexpr (fits) {
      return detail::add_stage<FlowElement<Up>>(
          std::move(upstream),
          detail::WrappingStage<detail::FilterSink, const F&>{std::move(test)});
    }
  });
}

/// Drops the elements that pass `test`.
template <class F>
auto filter_not(F test) {
  return detail::Pipeable([test = std::move(test)]<class Up>(Up upstream) mutable {
    constexpr bool fits = detail::Gives<const F, bool, const FlowElement<Up>&>;
    static_assert(fits,
                  "galpi: flows::filter_not needs a callable (const element&) that gives a bool "
                  "and is not mutable");
    if constexpr (fits) {
      return detail::add_stage<FlowElement<Up>>(
          std::move(upstream),
          detail::WrappingStage<detail::FilterNotSink, const F&>{std::move(test)});
    }
  });
}

/// Drops each element for which `are_same(last one emitted, element)`. It keeps a copy of that one.
template <class F = std::equal_to<>>
auto distinct_until_changed(F are_same = {}) {
  return detail::Pipeable([are_same = std::move(are_same)]<class Up>(Up upstream) mutable {
    using T = FlowElement<Up>;
    constexpr bool fits =
        detail::is_copyable<T>() && detail::Gives<const F, bool, const T&, const T&>;
    static_assert(fits,
                  "galpi: flows::distinct_until_changed needs elements that can be copied, and "
                  "either their == or a callable that compares two");
    if constexpr (fits) {
      return detail::add_stage<T>(
          std::move(upstream),
          detail::WrappingStage<detail::DistinctSink, const F&>{std::move(are_same)});
    }
  });
}

/// Drops each element whose `key(element)` equals that of the one before.
///
/// Lifetime: it keeps the key and not the element, so a key must not refer into its element.
template <class F>
auto distinct_until_changed_by(F key) {
  return detail::Pipeable([key = std::move(key)]<class Up>(Up upstream) mutable {
    constexpr bool fits = detail::GivesKey<F, FlowElement<Up>>;
    static_assert(
        fits,
        "galpi: flows::distinct_until_changed_by needs a callable (const element&) that "
        "is not mutable, and gives a key that has == and can be kept: a std::string, "
        "say, rather than a view of one, and std::tuple(a, b) rather than std::tie(a, b)");
    if constexpr (fits) {
      return detail::add_stage<FlowElement<Up>>(
          std::move(upstream),
          detail::WrappingStage<detail::DistinctKeySink, const F&>{std::move(key)});
    }
  });
}

/// Drops the first `count` elements.
inline auto drop(std::size_t count) {
  detail::refuse_negative(count, "the count given to flows::drop");
  return detail::Pipeable([count]<class Up>(Up upstream) {
    return detail::add_stage<FlowElement<Up>>(
        std::move(upstream),
        detail::WrappingStage<detail::FilterSink, detail::AfterCount>{{count}});
  });
}

/// Drops elements until one fails `test`.
template <class F>
auto drop_while(F test) {
  return detail::Pipeable([test = std::move(test)]<class Up>(Up upstream) mutable {
    constexpr bool fits = detail::Gives<const F, bool, const FlowElement<Up>&>;
    static_assert(
        fits,
        "galpi: flows::drop_while needs a callable (const element&) that gives a bool and "
        "is not mutable");
    if constexpr (fits) {
      return detail::add_stage<FlowElement<Up>>(
          std::move(upstream),
          detail::WrappingStage<detail::DropWhileSink, const F&>{std::move(test)});
    }
  });
}

}  // namespace flows
}  // namespace galpi
