#pragma once

#include <optional>
#include <utility>

#include <galpi/flow/detail/stage.hpp>
#include <galpi/flow/transform.hpp>

// Operators that drop null: an empty std::optional, or a null pointer of any kind. What is left of
// an optional is its value, and a pointer stays a pointer.

namespace galpi {

namespace detail {

template <class T>
inline constexpr bool is_std_optional = false;
template <class T>
inline constexpr bool is_std_optional<std::optional<T>> = true;

template <class T>
concept Nullable = is_std_optional<T> || requires(const T& pointer) {
  static_cast<bool>(pointer);
  pointer == nullptr;
};

template <class T>
struct NotNull {
  using Type = T;
  static T&& take(T& pointer) noexcept { return std::move(pointer); }
};
template <class T>
struct NotNull<std::optional<T>> {
  using Type = T;
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the sink has checked
  static T&& take(std::optional<T>& present) noexcept { return std::move(*present); }
};

template <class T, class S>
struct NotNullSink {
  Task<> push(T&& element) {
    if (!element) return {};
    return down.push(NotNull<T>::take(element));
  }

  S down;
};

struct NotNullStage {
  template <class Up, class S>
  Task<> feed(const Up& upstream, S sink) const {
    return upstream.feed(NotNullSink<FlowElement<Up>, S>{std::move(sink)});
  }
};

template <class F, class T>
concept GivesNullable = GivesValue<const F, T> && Nullable<ValueFrom<const F, T>>;

}  // namespace detail

namespace flows {

/// Drops the elements that are null, and unwraps optionals.
inline auto filter_not_null() {
  return detail::Pipeable([]<class Up>(Up upstream) {
    constexpr bool fits = detail::Nullable<FlowElement<Up>>;
    static_assert(fits,
                  "galpi: flows::filter_not_null needs a flow of std::optional or of pointers. For "
                  "any other test, use flows::filter");
    if constexpr (fits) {
      return detail::add_stage<typename detail::NotNull<FlowElement<Up>>::Type>(
          std::move(upstream), detail::NotNullStage());
    }
  });
}

/// As map(change) and then filter_not_null().
///
/// Lifetime: the element is gone after `change`, so a pointer must not point into it.
template <class F>
auto map_not_null(F change) {
  return detail::Pipeable([change = std::move(change)]<class Up>(Up upstream) mutable {
    constexpr bool fits = detail::GivesNullable<F, FlowElement<Up>>;
    static_assert(fits,
                  "galpi: flows::map_not_null needs a callable (element) that gives a "
                  "std::optional or a pointer, and is not mutable");
    if constexpr (fits) return filter_not_null()(map(std::move(change))(std::move(upstream)));
  });
}

}  // namespace flows
}  // namespace galpi
