#pragma once

#include <type_traits>

namespace galpi::detail {

/// GCC 12 copies a closure or an aggregate bit by bit when it is a temporary inside a co_await
/// expression. Each builder that is awaited names its forwarded argument types here. Code built
/// through `galpi lower` may define GALPI_ALLOW_GCC12_TEMPORARIES.
template <class Argument>
constexpr void refuse_what_gcc12_corrupts() {
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ < 13 && \
    !defined(GALPI_ALLOW_GCC12_TEMPORARIES)
  using Value = std::decay_t<Argument>;
  constexpr bool has_constructors =
      !std::is_aggregate_v<Value> &&
      (std::is_default_constructible_v<Value> || requires { &Value::suspend; });
  static_assert(
      std::is_lvalue_reference_v<Argument> || std::is_trivially_copyable_v<Value> ||
          has_constructors,
      "galpi: GCC 12 corrupts a lambda that owns its captures when it is written inside co_await. "
      "Capture by reference, name the lambda in an earlier statement and pass it by name, or use "
      "Clang or GCC 13.");
#endif
}

/// For an argument that is no callable, and so is safe unless it is an aggregate.
template <class Argument>
constexpr void refuse_aggregate_that_gcc12_corrupts() {
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ < 13 && \
    !defined(GALPI_ALLOW_GCC12_TEMPORARIES)
  static_assert(!std::is_aggregate_v<Argument> || std::is_trivially_copyable_v<Argument>,
                "galpi: GCC 12 corrupts a struct that owns something when it is made inside "
                "co_await. Name it in an earlier statement and pass it by name, or use Clang or "
                "GCC 13.");
#endif
}

}  // namespace galpi::detail
