#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <source_location>
#include <type_traits>
#include <utility>

#include <galpi/core/dropped_work.hpp>
#include <galpi/core/task.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/gcc12_guard.hpp>
#include <galpi/sync/detail/await_check.hpp>
#include <galpi/sync/detail/wait_queue.hpp>
#include <galpi/sync/mutex.hpp>

namespace galpi {

namespace detail {

/// Throws: Misuse if `guard` holds nothing.
GALPI_API void require_held(const Permit& guard);
GALPI_API Task<> wait_for_notification(std::shared_ptr<WaitQueue> waiters, Permit& guard);

template <class Predicate>
Task<> wait_for_condition(std::shared_ptr<WaitQueue> waiters, Permit& guard, Predicate is_ready) {
  require_held(guard);
  for (bool is_over = static_cast<bool>(is_ready()); !is_over;
       is_over = static_cast<bool>(is_ready())) {
    co_await wait_for_notification(waiters, guard);
  }
}

/// A task whose forgotten co_await is reported.
class [[nodiscard("nothing happens without co_await")]] GALPI_WARN_UNUSED ConditionWait {
 public:
  ConditionWait(Task<> task, std::source_location where) noexcept
      : task_(std::move(task)), check_(where) {}

  bool suspend(Caller caller) {
    check_.mark_used();
    call_ = TaskCall<void>(task_);
    return call_.suspend(caller);
  }
  void resume() { call_.resume(); }

 private:
  Task<> task_;
  TaskCall<void> call_{task_};
  AwaitCheck check_;
};

}  // namespace detail

/// Lets coroutines wait for a change of the state that a Mutex guards, as std::condition_variable
/// does for threads. It also takes the guards of a SharedMutex.
///
/// Threading: every member is callable from any thread, with or without the lock. Waiters are
///   notified in order of arrival.
/// Lifetime: it may be destroyed once its waiters have been notified, even before they have the
///   lock again. If it is destroyed while a coroutine still waits, it says so and aborts.
class GALPI_API ConditionVariable {
 public:
  ConditionVariable();
  ConditionVariable(const ConditionVariable&) = delete;
  ConditionVariable& operator=(const ConditionVariable&) = delete;
  ~ConditionVariable();

  /// Releases the lock of `guard` and suspends, in one step. Once it is notified, it takes the lock
  /// again. The state may have changed anew by then, so test it in a loop, or give a predicate. A
  /// forgotten co_await is reported, as by Semaphore::acquire().
  ///
  /// Cancellation: cancellable, but it takes the lock again before it unwinds, so `guard` holds it
  ///   after a timeout, in cleanups and in destructors. So do not join a waiter while you hold
  ///   the lock. A notify_one() that a cancelled waiter has had goes to the next.
  /// Lifetime: it refers to `guard`.
  /// Throws: Misuse if `guard` holds nothing.
  [[nodiscard]] auto wait(Permit& guard,
                          std::source_location where = std::source_location::current()) {
    return detail::ConditionWait(detail::wait_for_notification(waiters_, guard), where);
  }

  /// Waits until `is_ready()` is true. That is a plain function, which is called with the lock
  /// held: first, and after each notification.
  ///
  /// Cancellation: as wait(guard). It makes no check if `is_ready()` is true at once.
  /// Throws: also what `is_ready` throws, with the lock held.
  template <std::invocable Predicate>
  [[nodiscard]] auto wait(Permit& guard, Predicate&& is_ready,
                          std::source_location where = std::source_location::current()) {
    static_assert(!detail::PendingWork<std::invoke_result_t<Predicate&>>,
                  "galpi: this predicate cannot suspend. Await the test yourself, in a loop round "
                  "`co_await condition.wait(guard)`.");
    detail::refuse_what_gcc12_corrupts<Predicate>();
    return detail::ConditionWait(detail::wait_for_condition<std::decay_t<Predicate>>(
                                     waiters_, guard, std::forward<Predicate>(is_ready)),
                                 where);
  }

  /// Wakes the first waiter, if there is one.
  void notify_one() noexcept;

  /// Wakes all who wait now.
  void notify_all() noexcept;

 private:
  // Shared, since a notified waiter may have to pass its notification on after this is gone.
  std::shared_ptr<detail::WaitQueue> waiters_;
};

}  // namespace galpi
