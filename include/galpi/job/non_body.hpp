#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>
#include <type_traits>

#include <galpi/core/duration.hpp>
#include <galpi/job/body.hpp>
#include <galpi/job/coroutine_start.hpp>
#include <galpi/platform/refused.hpp>
#include <galpi/support/parameters.hpp>

// What a builder says when it is given something else where its body should be.

namespace galpi::detail::refusals {

enum class Mistake : std::uint8_t {
  order,
  deferred,
  job,
  flow,
  scope_parameter,
  member_function,
  missing_arguments,
  uncalled_dispatcher,
  dispatcher_pointer,
  bare_name,
  value,
};

/// The one class that F takes, by value, by reference or by pointer.
template <class F>
  requires(std::tuple_size_v<ParametersOf<F>> == 1)
using TakenBy =
    std::remove_cvref_t<std::remove_pointer_t<std::tuple_element_t<0, ParametersOf<F>>>>;

template <class F>
concept TakesSomeScope =
    std::is_same_v<TakenBy<F>, Scope> || std::is_same_v<TakenBy<F>, CoroutineScope>;

struct HasCall {
  void operator()();
};
template <class T>
struct WithAnotherCall : T, HasCall {};

template <class T>
concept Derivable = std::is_class_v<T> && !std::is_final_v<T> && !std::is_polymorphic_v<T>;

/// Calling one on trial may be a hard error, even in a call that another overload takes.
template <class T>
concept GenericCallable = Derivable<T> && !HasOneCall<T> && !HasOneCall<WithAnotherCall<T>>;

template <class T>
concept BuilderArgument = GenericCallable<T> || Body<T> || std::is_convertible_v<T, Context> ||
                          std::is_convertible_v<T, Duration> || std::is_same_v<T, CoroutineStart>;

template <class T>
consteval Mistake mistake_of() {
  if constexpr (std::is_convertible_v<T, Dispatcher (*)()>) {
    return Mistake::uncalled_dispatcher;
  } else if constexpr (std::is_base_of_v<Job, T>) {
    return std::is_same_v<T, Job> ? Mistake::job : Mistake::deferred;
  } else if constexpr (BuilderArgument<T>) {
    return Mistake::order;
  } else if constexpr (std::is_base_of_v<FlowTag, T>) {
    return Mistake::flow;
  } else if constexpr (std::is_member_function_pointer_v<T>) {
    return Mistake::member_function;
  } else if constexpr (TakesSomeScope<T>) {
    return Mistake::scope_parameter;
  } else if constexpr (std::is_function_v<std::remove_pointer_t<T>> || HasOneCall<T>) {
    return Mistake::missing_arguments;
  } else if constexpr (std::is_convertible_v<T, const Dispatcher*>) {
    return Mistake::dispatcher_pointer;
  } else {
    return std::is_convertible_v<T, std::string_view> ? Mistake::bare_name : Mistake::value;
  }
}

template <class T>
inline constexpr Mistake mistake = mistake_of<std::decay_t<T>>();

template <class T, Mistake Kind>
concept Mistaken = mistake<T> == Kind;

struct NoBody {
  template <Mistaken<Mistake::order> T>
  NoBody(T&&) GALPI_REFUSED(
      "galpi: check the arguments and their order. The body comes after the context or the limit, "
      "as in `scope.launch(dispatchers::io(), work())` or `with_timeout(1s, work())`.");
  template <Mistaken<Mistake::deferred> T>
  NoBody(T&&) GALPI_REFUSED(
      "galpi: pass `deferred.await()`, since a Deferred is running already. Ending that wait does "
      "not cancel the job.");
  template <Mistaken<Mistake::job> T>
  NoBody(T&&) GALPI_REFUSED(
      "galpi: pass `job.join()`, since a Job is running already. Ending that wait does not cancel "
      "the job.");
  template <Mistaken<Mistake::flow> T>
  NoBody(T&&) GALPI_REFUSED(
      "galpi: a flow is not a body, since it does nothing until it is collected. End it with "
      "`| flows::collect()`, or use `| flows::launch_in(scope)`.");
  template <Mistaken<Mistake::scope_parameter> T>
  NoBody(T&&) GALPI_REFUSED(
      "galpi: the parameter of a body is Scope&, not a copy, a pointer or a CoroutineScope.");
  template <Mistaken<Mistake::member_function> T>
  NoBody(T&&) GALPI_REFUSED(
      "galpi: a member function needs its object, and arguments that fit. Write "
      "`[this] { return member(); }`.");
  template <Mistaken<Mistake::missing_arguments> T>
  NoBody(T&&) GALPI_REFUSED(
      "galpi: a body takes nothing or a Scope&. Write `[=] { return function(arguments); }`. Only "
      "launch and async take arguments after the function: up to four, with std::ref for a T&.");
  template <Mistaken<Mistake::uncalled_dispatcher> T>
  NoBody(T&&) GALPI_REFUSED(
      "galpi: call the function that gives the dispatcher, as in `dispatchers::io()`.");
  template <Mistaken<Mistake::dispatcher_pointer> T>
  NoBody(T&&) GALPI_REFUSED("galpi: pass the Dispatcher itself, which is a handle, not a pointer.");
  template <Mistaken<Mistake::bare_name> T>
  NoBody(T&&) GALPI_REFUSED(
      "galpi: a string is no context and no body. To name a coroutine, pass CoroutineName(name).");
  template <Mistaken<Mistake::value> T>
  NoBody(T&&) GALPI_REFUSED(
      "galpi: a body is a Task, a wait or a callable, and this is a value. To call a plain "
      "function in the job, write `[=] { return function(arguments); }`.");
};

}  // namespace galpi::detail::refusals
