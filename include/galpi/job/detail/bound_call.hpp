#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <source_location>
#include <tuple>
#include <type_traits>
#include <utility>

#include <galpi/job/body.hpp>
#include <galpi/job/coroutine_start.hpp>
#include <galpi/job/detail/kept_argument.hpp>

namespace galpi::detail {

/// Fills the places that a call leaves empty. A pack could not be followed by the caller's line.
struct NoArgument {};

template <class... Args>
using GivenPlaces =
    std::make_index_sequence<(std::size_t{!std::is_same_v<Args, NoArgument>} + ...)>;

template <class F, class Args, std::size_t... Place>
consteval bool takes(std::index_sequence<Place...> /*given*/) {
  return std::invocable<F&, std::tuple_element_t<Place, Args>...>;
}

/// The first tests leave the other forms of launch alone.
template <class F, class First, class... Rest>
concept TakesArguments =
    !std::is_same_v<std::decay_t<First>, std::source_location> &&
    !std::is_same_v<std::decay_t<F>, CoroutineStart> && !std::is_convertible_v<F, Context> &&
    takes<std::decay_t<F>, std::tuple<std::decay_t<First>, std::decay_t<Rest>...>>(
        GivenPlaces<First, Rest...>());

/// The object of a member function, from itself, a std::ref or any pointer.
template <class Member, class Class, class Object>
auto& object_of(Member Class::* /*member*/, Object& object) {
  std::unwrap_reference_t<Object>& unwrapped = object;
  if constexpr (std::is_base_of_v<Class, std::remove_cvref_t<decltype(unwrapped)>>) {
    return unwrapped;
  } else {
    return *unwrapped;
  }
}

// These call the function inside co_await, and not through std::invoke. A temporary that an
// argument is converted to, such as the string for a `const std::string&`, then lasts as long as
// the call.

template <class R, class F, class... Args>
Task<R> await_call(F& function, Args&... args) {
  co_return co_await function(std::move(args)...);
}

template <class R, class F, class Object, class... Args>
Task<R> await_member_call(F member, Object& object, Args&... args) {
  co_return co_await (object_of(member, object).*member)(std::move(args)...);
}

/// A body that owns a function and its arguments. It is called once.
template <class F, class... Args>
class BoundCall {
 public:
  template <class Function, class... Given>
  BoundCall(std::in_place_t /*tag*/, Function&& function, Given&&... args)
      : function_(std::forward<Function>(function)), args_(std::forward<Given>(args)...) {}

  decltype(auto) operator()() { return call_with(GivenPlaces<Args...>()); }

 private:
  template <std::size_t... Place>
  decltype(auto) call_with(std::index_sequence<Place...> /*given*/) {
    return call(std::get<Place>(args_)...);
  }

  template <class... Given>
  decltype(auto) call(Given&... args) {
    if constexpr (!Suspending<std::invoke_result_t<F&, Given...>>) {
      return std::invoke(function_, std::move(args)...);
    } else if constexpr (std::is_member_function_pointer_v<F>) {
      return await_member_call<CallResult<F, Given...>>(function_, args...);
    } else {
      return await_call<CallResult<F, Given...>>(function_, args...);
    }
  }

  F function_;
  std::tuple<Args...> args_;
};

template <class F, class... Args, std::size_t... Place>
BoundCall<F, typename KeptArgument<F, Place, Args>::Type...> bound_call_for(
    std::index_sequence<Place...>);

/// `galpi check` reads the type that this returns, to learn what the job borrows.
template <class F, class... Args>
auto bind_call(F&& function, Args&&... args) {
  require_ownable<F>();
  static_assert((std::is_constructible_v<std::decay_t<Args>, Args> && ...),
                "galpi: the job must own its arguments, and this one cannot be copied. Pass it "
                "with std::move, or lend it with std::ref.");
  using Call = decltype(bound_call_for<std::decay_t<F>, std::decay_t<Args>...>(
      std::index_sequence_for<Args...>()));
  return Call(std::in_place, std::forward<F>(function), std::forward<Args>(args)...);
}

}  // namespace galpi::detail
