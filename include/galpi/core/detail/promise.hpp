#pragma once

#include <coroutine>
#include <source_location>
#include <type_traits>
#include <utility>

#include <galpi/core/detail/foreign_wait.hpp>
#include <galpi/core/detail/task_refusals.hpp>
#include <galpi/core/operation.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/refused.hpp>
#include <galpi/support/slot.hpp>

namespace galpi {
template <class T>
class Task;
template <class T>
class TaskCall;
}  // namespace galpi

namespace galpi::detail {

template <class T>
inline constexpr bool is_task = false;
template <class T>
inline constexpr bool is_task<Task<T>> = true;

/// The operation that awaits an expression of type `Awaitable&&`, and is constructed from it.
template <class Awaitable>
struct OperationFor {
  using Type = ForeignWait<Awaitable>;
};
template <Operation Awaitable>
struct OperationFor<Awaitable> {
  using Type = Awaitable&;
};
template <class T>
struct OperationFor<Task<T>> {
  using Type = TaskCall<T>;
};
template <class T>
struct OperationFor<Task<T>&> : OperationFor<Task<T>> {};

template <class T>
inline constexpr bool is_task_call = false;
template <class T>
inline constexpr bool is_task_call<TaskCall<T>> = true;

/// Calls resume(), and notes its error as a frame notes its own.
template <class Awaited>
GALPI_ALWAYS_INLINE inline decltype(auto) end_operation(Awaited& operation) {
  if constexpr (is_task_call<Awaited> || noexcept(operation.resume())) {
    return operation.resume();
  } else {
    try {
      return operation.resume();
    } catch (...) {
      Coroutine::note_failed_operation();
      throw;
    }
  }
}

/// What the compiler sees of an operation. All the work is done in await_ready, which is safe
/// because only the resume loop gives a coroutine away, and which spares a call that does not
/// suspend the cost of saving the frame.
template <class Held>
class Awaiter {
 public:
  template <class Awaitable>
  Awaiter(Frame& frame, Awaitable&& awaitable)
      : frame_(frame), operation_(std::forward<Awaitable>(awaitable)) {}

  GALPI_ALWAYS_INLINE bool await_ready() { return !operation_.suspend(Caller(frame_)); }
  void await_suspend(std::coroutine_handle<> /*self*/) const noexcept {}
  decltype(auto) await_resume() { return end_operation(operation_); }

 private:
  Frame& frame_;
  Held operation_;
};

/// An operation such as a delay, which has nothing to give or to throw when it ends.
template <class Held>
concept EndsWithoutState =
    std::is_reference_v<Held> &&
    std::is_same_v<decltype(&std::remove_reference_t<Held>::resume), void (*)() noexcept>;

/// The awaiter of one. It has begun already, so the frame keeps no pointer to it.
template <class Held>
class BegunAwaiter {
 public:
  explicit BegunAwaiter(bool suspends) noexcept : suspends_(suspends) {}

  [[nodiscard]] bool await_ready() const noexcept { return !suspends_; }
  void await_suspend(std::coroutine_handle<> /*self*/) const noexcept {}
  void await_resume() const noexcept { std::remove_reference_t<Held>::resume(); }

 private:
  bool suspends_;
};

class PromiseBase : public Frame {
 public:
  std::suspend_always initial_suspend() const noexcept { return {}; }

  // The result is already with the caller, so the frame destroys itself, which saves a call.
  std::suspend_never final_suspend() const noexcept {
    coroutine().leave(*this);
    return {};
  }

  template <class Awaitable>
  auto await_transform(Awaitable&& awaitable,
                       std::source_location location = std::source_location::current()) {
    constexpr bool can_be_awaited = is_task<std::remove_reference_t<Awaitable>> ||
                                    Operation<Awaitable> || ForeignAwaitable<Awaitable>;
    set_location(location);
    using Held = typename OperationFor<Awaitable>::Type;
    if constexpr (!can_be_awaited) {
      refuse_to_await<std::remove_cvref_t<Awaitable>>();
      return refusals::RefusedAwaiter();
    } else if constexpr (EndsWithoutState<Held>) {
      return BegunAwaiter<Held>(awaitable.suspend(Caller(*this)));
    } else if constexpr (std::is_reference_v<Held>) {
      return Awaiter<Held>(*this, awaitable);
    } else {
      return Awaiter<Held>(*this, std::forward<Awaitable>(awaitable));
    }
  }

  std::suspend_never yield_value(refusals::NoYield);
};

template <class Value, class T>
concept NoResult = !std::is_convertible_v<Value, T>;

template <class T>
class Promise : public PromiseBase {
 public:
  Task<T> get_return_object() noexcept { return Task<T>(*this); }

  void deliver_to(Slot<T>& slot) noexcept { slot_ = &slot; }

  template <class Value = T>
    requires std::is_convertible_v<Value, T>
  void return_value(Value&& value) {
    if constexpr (std::is_reference_v<T>) {
      static_assert(std::is_lvalue_reference_v<Value>,
                    "galpi: this co_return would give a reference to a temporary");
    }
    withdraw_value();
    slot_->fill(std::forward<Value>(value));
    if constexpr (!Slot<T>::is_trivial) delivered_ = true;
  }
  template <NoResult<T> Value>
  void return_value(Value&&) GALPI_REFUSED(
      "galpi: co_return needs a value that fits the Task. For that of another task, write "
      "`co_return co_await task`.");

  void unhandled_exception() noexcept {
    withdraw_value();
    coroutine().capture_exception();
  }

 private:
  struct Never {};

  // A local's destructor can still throw after co_return.
  void withdraw_value() noexcept {
    if constexpr (!Slot<T>::is_trivial) {
      if (std::exchange(delivered_, false)) slot_->clear();
    }
  }

  Slot<T>* slot_;
  [[no_unique_address]] std::conditional_t<Slot<T>::is_trivial, Never, bool> delivered_{};
};

template <>
class Promise<void> : public PromiseBase {
 public:
  Task<void> get_return_object() noexcept;

  void deliver_to(Slot<void>& /*slot*/) noexcept {}
  void return_void() const noexcept {}
  void unhandled_exception() noexcept { coroutine().capture_exception(); }
};

[[noreturn]] GALPI_API void throw_empty_task();

}  // namespace galpi::detail
