#pragma once

#include <type_traits>
#include <utility>

#include <galpi/core/detail/needs_adapter.hpp>
#include <galpi/core/detail/promise.hpp>
#include <galpi/core/detail/task_refusals.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/refused.hpp>

namespace galpi {

/// A call of a suspending function that has not begun. It runs when it is awaited or given to a
/// builder, either of which consumes it. T may be void, move-only or an lvalue reference.
///
/// Cancellation: the frames of a cancelled coroutine are destroyed, innermost first. Destructors
///   run, with std::uncaught_exceptions() raised by one, and no `catch` sees it.
/// Lifetime: a task owns its by-value parameters, and nothing else.
template <class T = void>
class [[nodiscard("nothing happens without co_await")]] Task : public detail::TaskRefusals<T> {
  static_assert(!std::is_rvalue_reference_v<T>, "galpi: a Task cannot give an rvalue reference");

 public:
  using promise_type = detail::Promise<T>;
  using value_type = T;

  /// Empty, like one that has been moved from. Awaiting it is a Misuse.
  Task() = default;

  /// A task that awaits `operation`, so that `Task<> pause() { return delay(1s); }` works.
  template <Operation Awaited>
    requires std::is_same_v<decltype(std::declval<Awaited&>().resume()), T>
  Task(Awaited operation) : Task(perform(std::move(operation))) {}

  Task(const Task&) GALPI_REFUSED("galpi: a Task runs once, so pass it on with std::move.");
  Task(Task&& other) noexcept : promise_(std::exchange(other.promise_, nullptr)) {}
  Task& operator=(Task&& other) noexcept {
    Task taken(std::move(other));
    std::swap(promise_, taken.promise_);
    return *this;
  }
  ~Task() {
    if (promise_) promise_->handle().destroy();
  }

  /// False if it is empty.
  [[nodiscard]] bool valid() const noexcept { return promise_ != nullptr; }

  /// Refused, since `if (is_admin(user))` would test the task and not its result.
  GALPI_UNAVAILABLE(
      "galpi: a Task is no condition. Write co_await before it for its result, or ask valid() "
      "whether it is empty.")
  explicit operator bool() const;

  /// Only there to tell another library's coroutine that it needs as_awaitable().
  detail::NeedsAdapter<T> operator co_await() const noexcept { return {}; }

 private:
  friend promise_type;

  explicit Task(promise_type& promise) noexcept : promise_(&promise) {}

  template <class Awaited>
  static Task perform(Awaited operation) {
    co_return co_await operation;
  }

  // Gives the frame away, to put its result in `slot`.
  friend detail::Frame& release_frame(Task& task, detail::Slot<T>& slot) {
    if (!task.promise_) [[unlikely]] {
      detail::throw_empty_task();
    }
    task.promise_->deliver_to(slot);
    return *std::exchange(task.promise_, nullptr);
  }

  promise_type* promise_ = nullptr;
};

inline Task<void> detail::Promise<void>::get_return_object() noexcept { return Task<void>(*this); }

/// Awaiting a task, as an Operation: for an operation that sometimes has to run one.
///
/// Lifetime: it refers to the task until suspend() has consumed that.
template <class T>
class TaskCall {
 public:
  explicit TaskCall(Task<T>& task) noexcept : task_(&task) {}
  explicit TaskCall(Task<T>&& task) noexcept : task_(&task) {}

  bool suspend(Caller caller) {
    detail::Frame& callee = release_frame(*task_, result_);
    detail::Frame& frame = frame_of(caller);
    coroutine_ = &frame.coroutine();
    return coroutine_->call(frame, callee);
  }

  T resume() {
    if (coroutine_->has_error()) [[unlikely]] {
      coroutine_->rethrow();
    }
    return result_.take();
  }

 private:
  union {
    Task<T>* task_;
    detail::Coroutine* coroutine_;  // From suspend() on.
  };
  [[no_unique_address]] detail::Slot<T> result_;
};

/// Whatever a task can await: a Task, an Operation, or a standard awaitable of another library.
/// The last cannot be cancelled; the caller waits for it, and comes back on its own dispatcher.
template <class T>
concept Awaitable =
    detail::is_task<std::remove_reference_t<T>> || Operation<T> || detail::ForeignAwaitable<T>;

/// The type of `co_await std::declval<T>()`.
template <Awaitable T>
using AwaitResult = decltype(std::declval<typename detail::OperationFor<T>::Type&>().resume());

}  // namespace galpi
