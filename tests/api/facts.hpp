#pragma once

// What a user can rely on about the type of a call, without the names in `detail`. declarations.py
// puts each of these facts into words.

#include <concepts>
#include <type_traits>
#include <utility>

#include "everything.hpp"

namespace fact {

template <class... Each>
struct All {
  const char* call;
};

// clang-format off
template <class T> struct Is;
template <class T> struct AwaitGives;
template <class T> struct ForeignAwaitGives;
template <class T> struct FlowOf;
template <class T> struct SelectGives;
template <class T> struct ConvertsTo;
struct NativeMethod;
struct Operation;
struct Returnable;
struct Movable;
struct Copyable;
// clang-format on

/// Gives a pointer to the fact about what a T is for, or to void.
template <class T>
auto use_of() {
  if constexpr (galpi::AnyFlow<T>) {
    return static_cast<FlowOf<galpi::FlowElement<T>>*>(nullptr);
  } else if constexpr (galpi::Operation<T>) {
    return static_cast<AwaitGives<galpi::AwaitResult<T>>*>(nullptr);
  } else if constexpr (requires { std::declval<T>().operator co_await().await_resume(); }) {
    using Result = decltype(std::declval<T>().operator co_await().await_resume());
    return static_cast<ForeignAwaitGives<Result>*>(nullptr);
  } else if constexpr (galpi::Selectable<T>) {
    using Result = galpi::AwaitResult<decltype(galpi::select(std::declval<T>()))>;
    return static_cast<SelectGives<Result>*>(nullptr);
  } else if constexpr (requires { galpi::bind_natives(nullptr, "", {std::declval<T>()}); }) {
    return static_cast<NativeMethod*>(nullptr);
  } else {
    return static_cast<void*>(nullptr);
  }
}

template <bool Holds, class Fact>
using If = std::conditional_t<Holds, Fact, void>;

template <class T, class Use>
struct Conversion {
  using Fact = void;
};

template <class T, class Result>
struct Conversion<T, AwaitGives<Result>> {
  using Fact = If<std::convertible_to<T, galpi::Task<Result>>, ConvertsTo<galpi::Task<Result>>>;
};

template <class T, class Use = std::remove_pointer_t<decltype(use_of<T>())>>
using About =
    All<Is<T>, Use, typename Conversion<T, Use>::Fact, If<galpi::Operation<T>, Operation>,
        If<galpi::ReturnableOperation<T>, Returnable>, If<std::is_move_constructible_v<T>, Movable>,
        If<std::is_copy_constructible_v<T>, Copyable>>;

}  // namespace fact

#define SAMPLE_NAME(line) sample_##line
#define SAMPLE_AT(line, ...) \
  fact::About<decltype(__VA_ARGS__)> SAMPLE_NAME(line) { #__VA_ARGS__ }

/// Records the facts about the outermost call of a public function in the expression.
#define SAMPLE(...) SAMPLE_AT(__LINE__, __VA_ARGS__)
