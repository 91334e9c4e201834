#include <galpi/fiber/detail/task_fiber.hpp>

#include <galpi/core/context.hpp>

namespace galpi::detail {

void TaskFiber::refuse_await(bool is_in_fiber) {
  if (is_in_fiber) {
    throw Misuse(
        "this_fiber::await was called from a callback of another wait, and a fiber waits for one "
        "thing at a time. Let that wait end first");
  }
  throw Misuse(
      "this_fiber::await needs a fiber: call it from plain code inside in_fiber. A Task uses "
      "co_await, even when a fiber awaits or starts it");
}

bool TaskFiber::pass_on_ending(Caller host) {
  if (was_cancelled()) return host.unwind();
  rethrow();
  return false;
}

bool FindOneThread::suspend(Caller caller) {
  Executor& executor = caller.executor();
  Executor* const single = executor.single_thread();
  if (!single) {
    throw Misuse("in_fiber keeps a fiber on one thread, which dispatcher \"" + executor.name() +
                 "\" cannot do. Use an event loop or a pool, or set FiberOptions::may_migrate if "
                 "the fiber uses no thread-local state");
  }
  if (single != &executor) found_ = caller.context().dispatcher()->single_thread();
  return false;
}

}  // namespace galpi::detail
