// A fiber's host frame, and its choice of thread.

#include <galpi/fiber/detail/task_fiber.hpp>

#include <coroutine>

#include <galpi/core/context.hpp>
#include <galpi/job/cancellation.hpp>

template <>
struct std::coroutine_traits<galpi::Task<>, galpi::detail::TaskFiber&> {
  using promise_type = galpi::detail::FiberFrame;
};

namespace galpi::detail {

/// Runs the fiber to its first wait.
class TaskFiber::Start {
 public:
  explicit Start(TaskFiber& fiber) noexcept : fiber_(fiber) {}

  bool suspend(Caller host) {
    fiber_.host_ = &frame_of(host);
    fiber_.host_->set_fiber(true);
    return fiber_.resume();
  }
  static void resume() noexcept {}

 private:
  TaskFiber& fiber_;
};

/// For a fiber that has come back to the resume loop with a ThreadStackCall, or has ended.
class TaskFiber::FinishResume {
 public:
  explicit FinishResume(TaskFiber& fiber) noexcept : fiber_(fiber) {}

  bool suspend(Caller /*host*/) noexcept { return fiber_.finish_resume(); }
  static void resume() noexcept {}

 private:
  TaskFiber& fiber_;
};

Task<> TaskFiber::host(TaskFiber& fiber) {
  co_await Start(fiber);
  while (fiber.holds_stack()) co_await FinishResume(fiber);
  fiber.host_->set_fiber(false);
  if (fiber.was_cancelled()) co_await unwind();
  fiber.rethrow();
}

void TaskFiber::refuse_await(bool is_in_fiber) {
  if (is_in_fiber) {
    throw Misuse(
        "this_fiber::await was called from a callback of another wait, and a fiber waits for one "
        "thing at a time. Let that wait end first");
  }
  throw Misuse(
      "this_fiber::await needs a fiber: call it from plain code inside in_fiber. A Task uses "
      "co_await, even when a fiber awaits or starts it, and a job's callback cannot wait");
}

bool FindOneThread::suspend(Caller caller) {
  const Executor& executor = caller.executor();
  found_ = caller.context().dispatcher()->single_thread();
  if (!found_) {
    throw Misuse("in_fiber keeps a fiber on one thread, which dispatcher \"" + executor.name() +
                 "\" cannot do. Use an event loop or a pool, or set FiberOptions::may_migrate if "
                 "the fiber uses no thread-local state");
  }
  if (&found_->executor() == &executor) found_.reset();
  return false;
}

}  // namespace galpi::detail
