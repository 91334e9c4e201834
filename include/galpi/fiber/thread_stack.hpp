#pragma once

#include <concepts>
#include <type_traits>

#include <galpi/core/dropped_work.hpp>
#include <galpi/fiber/detail/fiber.hpp>
#include <galpi/fiber/detail/stored_call.hpp>
#include <galpi/job/body.hpp>

namespace galpi::this_fiber {

/// True on the stack of a fiber, a StackfulGenerator or a galpi_coro.
///
/// Threading: callable from any thread.
[[nodiscard]] inline bool is_on_fiber_stack() noexcept {
  return detail::Fiber::current() != nullptr;
}

/// Calls `callable` on the calling thread's own stack, and gives its result: for code that needs a
/// large stack or checks which one it is on, as a JVM does. On that stack it is a plain call.
/// `callable` is outside every fiber, so it can neither await nor yield.
///
/// Threading: callable from any thread. The thread does not change, and nothing else runs on it.
/// Throws: what `callable` throws.
template <class F>
  requires std::invocable<F&>
detail::Outliving<std::invoke_result_t<F&>> on_thread_stack(F&& callable) {
  using Value = std::invoke_result_t<F&>;
  static_assert(
      !Suspending<Value> && !detail::HasAwaitProtocol<Value>,
      "galpi: on_thread_stack takes a plain function, and would never await what this one "
      "returns. Pass a task to this_fiber::await, which runs it on the thread's stack.");
  if (!is_on_fiber_stack()) return std::invoke(callable);
  using Stored = detail::StoredCall<std::remove_reference_t<F>>;
  Stored stored(callable);
  detail::Fiber::call_on_thread_stack(
      {[](void* erased) { static_cast<Stored*>(erased)->make(); }, &stored});
  return stored.take();
}

}  // namespace galpi::this_fiber
