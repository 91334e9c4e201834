#pragma once

#include <concepts>
#include <type_traits>

#include <galpi/job/non_body.hpp>
#include <galpi/platform/refused.hpp>

namespace galpi::detail {

namespace refusals {

struct ConstScope {
  template <class T>
  ConstScope(const T&) GALPI_REFUSED(
      "galpi: this Scope is const. Take it as `Scope&`, and capture it by reference.");
};

struct ScopeRefusals {
  void launch(NoBody, ...);
  void launch(const Context&, NoBody, ...);
  template <std::same_as<CoroutineStart> Start>  // Deduced, since `{}` stands for a context.
  void launch(Start, NoBody, ...);
  void launch(const Context&, CoroutineStart, NoBody, ...);
  void launch(ConstScope, ...) const;

  void async(NoBody, ...);
  void async(const Context&, NoBody, ...);
  template <std::same_as<CoroutineStart> Start>
  void async(Start, NoBody, ...);
  void async(const Context&, CoroutineStart, NoBody, ...);
  void async(ConstScope, ...) const;
};

template <class = void>
void coroutine_scope(NoBody, ...);
template <class = void>
void supervisor_scope(NoBody, ...);
template <class = void>
void non_cancellable(NoBody, ...);
template <class = void>
void with_context(NoBody, ...);
template <class = void>
void with_context(const Context&, NoBody, ...);
template <class = void>
void as_awaitable(const Context&, NoBody, ...);

template <class T>
concept SomeContext = std::is_convertible_v<T, Context> && !std::is_base_of_v<Job, T>;
template <class T>
concept NoContext = !SomeContext<T>;

struct NoChildren {
  template <SomeContext T>
  NoChildren(const T&) GALPI_REFUSED(
      "galpi: when_all takes no context. Write `with_context(context, when_all(...))`.");
  template <NoContext T>
  NoChildren(const T&) GALPI_REFUSED(
      "galpi: when_all takes bodies, such as tasks, or one range of them. For jobs that are "
      "running already, use await_all or join_all. End a flow in a terminal.");
};
template <class = void>
void when_all(NoChildren, ...);

struct NoRange {
  template <class T>
  NoRange(const T&) GALPI_REFUSED(
      "galpi: parallel_for takes a range and a function. For numbers, give it "
      "`std::views::iota(decltype(count){0}, count)`.");
};
template <class = void>
void parallel_for(NoRange, ...);

struct NoCleanup {
  template <class T>
  NoCleanup(const T&) GALPI_REFUSED(
      "galpi: try_finally takes a body and a cleanup. Each is a Task, a wait or a callable, and "
      "the cleanup may take a `const Result<>&`. End a flow in a terminal.");
};
template <class = void>
void try_finally(NoCleanup, ...);

}  // namespace refusals

using refusals::ScopeRefusals;

}  // namespace galpi::detail
