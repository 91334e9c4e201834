#pragma once

#include <concepts>
#include <cstddef>
#include <optional>
#include <source_location>
#include <type_traits>
#include <utility>

#include <galpi/core/dropped_work.hpp>
#include <galpi/core/task.hpp>
#include <galpi/fiber/detail/stored_call.hpp>
#include <galpi/fiber/detail/task_fiber.hpp>
#include <galpi/fiber/stack.hpp>
#include <galpi/job/scopes.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/gcc12_guard.hpp>

namespace galpi {

struct FiberOptions {
  std::size_t stack_size = default_stack_size;

  /// Lets the fiber wake on any thread of its dispatcher. Compilers keep the address of a
  /// thread_local, errno's too, and the thread's id across a call, so no function that is on the
  /// fiber's stack during a wait may use those.
  bool may_migrate = false;
};

namespace detail {

template <class F>
class CallingFiber final : public TaskFiber {
 public:
  CallingFiber(F& callable, std::size_t stack_size) : TaskFiber(stack_size), call_(callable) {}

  decltype(auto) take_result() { return call_.take(); }

 private:
  void run() override { call_.make(); }

  StoredCall<F> call_;
};

template <class F>
Task<typename StoredCall<F>::Value> call_in_fiber(F callable, FiberOptions options) {
  if (!options.may_migrate) {
    const std::optional<Dispatcher> one_thread = co_await FindOneThread();
    if (one_thread) {
      options.may_migrate = true;  // There it has nowhere to go.
      auto there = with_context(*one_thread, call_in_fiber<F>(std::move(callable), options));
      co_return co_await there;
    }
  }
  CallingFiber<F> fiber(callable, options.stack_size);
  co_await TaskFiber::host(fiber);
  co_return fiber.take_result();
}

}  // namespace detail

/// A task that runs the plain function `callable()` on a stack of its own, and gives its result.
/// The fiber has its caller's context, and waits with this_fiber::await.
///
/// Cancellation: is thrown from this_fiber::await, as Cancelled. When that leaves `callable`, the
///   task's caller unwinds.
/// Threading: unless `options` let it migrate, the fiber stays on one thread. On a pool it runs
///   inside with_context on one worker, which is then the dispatcher of all that it awaits.
/// Lifetime: the task owns `callable`. It holds a stack from its start until `callable` has ended.
/// Throws: what `callable` throws; OutOfStacks; Misuse if the stack size is over max_stack_size, or
///   the fiber may not migrate and the dispatcher has no single_thread().
template <class F>
  requires std::invocable<std::decay_t<F>&>
auto in_fiber(FiberOptions options, F&& callable) {
  using Value = std::invoke_result_t<std::decay_t<F>&>;
  static_assert(!Suspending<Value> && !detail::HasAwaitProtocol<Value>,
                "galpi: in_fiber takes a plain function, and would never await what this one "
                "returns. Inside a fiber, wait with this_fiber::await.");
  detail::refuse_what_gcc12_corrupts<F>();
  return detail::call_in_fiber<std::decay_t<F>>(std::forward<F>(callable), options);
}

template <class F>
  requires std::invocable<std::decay_t<F>&>
auto in_fiber(F&& callable) {
  return in_fiber(FiberOptions(), std::forward<F>(callable));
}

namespace this_fiber {

/// `co_await awaitable` for plain code at any depth inside in_fiber. It suspends the fiber, and not
/// the thread. A Task that it awaits runs on the thread's own stack.
///
/// Cancellation: throws Cancelled wherever a task would unwind. The job stays cancelled, so a fiber
///   that swallows it gets it again at its next wait. In a destructor, await only what cannot
///   throw it: non_cancellable(...) or outcome_of(...).
/// Throws: what the awaitable throws; Misuse outside a fiber, in a Task, or in a callback of
///   another wait.
template <Awaitable A>
GALPI_ALWAYS_INLINE inline detail::Outliving<AwaitResult<A>> await(
    A&& awaitable, std::source_location where = std::source_location::current()) {
  detail::TaskFiber& fiber = detail::TaskFiber::awaiting();
  if constexpr (Operation<A>) {
    fiber.wait_for(awaitable, where);
    return detail::end_operation(awaitable);
  } else {
    typename detail::OperationFor<A>::Type operation(std::forward<A>(awaitable));
    fiber.wait_for(operation, where);
    return detail::end_operation(operation);
  }
}

}  // namespace this_fiber

}  // namespace galpi
