#pragma once

#include <cstddef>
#include <optional>
#include <source_location>

#include <galpi/core/dispatcher.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/core/operation.hpp>
#include <galpi/core/task.hpp>
#include <galpi/fiber/detail/fiber.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

// A fiber that takes the place of one frame, its host, in a coroutine's chain of calls.
//
// The fiber begins each operation itself, with the host as the caller, so one that need not
// suspend costs no switch. Otherwise the operation has noted the coroutine's next step, the fiber
// switches out, and the resume loop takes that step. Cancellation destroys the frames inside the
// host, and the fiber then unwinds its own stack by throwing. Once an operation has begun, a dump
// may be reading the host, so nothing may change that.
class GALPI_API TaskFiber : public Fiber {
 public:
  /// Runs the fiber to its end, and ends as it does.
  static Task<> host(TaskFiber& fiber);

  /// Throws: Misuse unless the caller may suspend such a fiber.
  static TaskFiber& awaiting() {
    auto* const fiber = static_cast<TaskFiber*>(suspendable(Kind::task));
    if (!fiber || fiber->is_beginning_) refuse_await(fiber != nullptr);
    return *fiber;
  }

  template <class Awaited>
  GALPI_ALWAYS_INLINE void wait_for(Awaited& operation, std::source_location where) {
    Frame& host = *host_;
    Coroutine& coroutine = host.coroutine();
    host.set_location(where);
    {
      const Beginning beginning(*this, coroutine);
      if (!operation.suspend(Caller(host))) return;
    }
    suspend_unchecked();
    // At a boundary the operation is outcome_of, which takes the cancellation itself.
    if (!host.is_boundary() && coroutine.take_unwound()) throw Cancelled();
  }

 protected:
  explicit TaskFiber(std::size_t stack_size) : Fiber(Kind::task, stack_size) {}
  ~TaskFiber() = default;

 private:
  class Start;
  class FinishResume;

  /// While an operation begins, it may run users' callbacks, and those must not start another.
  class Beginning {
   public:
    Beginning(TaskFiber& fiber, Coroutine& coroutine) noexcept
        : fiber_(fiber), no_direct_calls_(coroutine) {
      fiber_.is_beginning_ = true;
    }
    ~Beginning() { fiber_.is_beginning_ = false; }

   private:
    TaskFiber& fiber_;
    Coroutine::NoDirectCalls no_direct_calls_;
  };

  [[noreturn]] static void refuse_await(bool is_in_fiber);

  Frame* host_ = nullptr;
  bool is_beginning_ = false;
};

/// An operation that gives the dispatcher to which the caller must move in order to stay on one
/// thread, or nothing if it is on such a one. It throws Misuse if there is none.
class GALPI_API FindOneThread {
 public:
  FindOneThread() noexcept {}  // NOLINT(modernize-use-equals-default): no aggregate, for GCC 12

  bool suspend(Caller caller);
  std::optional<Dispatcher> resume() noexcept { return std::move(found_); }

 private:
  std::optional<Dispatcher> found_;
};

}  // namespace galpi::detail
