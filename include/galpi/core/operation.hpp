#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include <galpi/core/context.hpp>
#include <galpi/core/detail/activation.hpp>
#include <galpi/core/detail/coroutine.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

/// The coroutine that awaits an Operation. It is valid during suspend().
///
/// unwind(), check(), yield(), carry_on() and allow_preemption() return what suspend() must then
/// return.
///
/// The budget: each operation that need not wait is counted, and a coroutine that has kept its
/// thread for a few milliseconds gives way at one of them. So a loop of such operations lets other
/// coroutines and timers run, and ends when it is cancelled. Nothing gives way in virtual time,
/// except a cancelled coroutine after a second of real time.
class GALPI_API Caller {
 public:
  explicit Caller(detail::Frame& frame) noexcept : frame_(&frame) {}

  [[nodiscard]] const Context& context() const noexcept { return coroutine().context(); }
  [[nodiscard]] Executor& executor() const noexcept { return coroutine().executor(); }
  [[nodiscard]] bool is_cancelled() const noexcept { return coroutine().is_cancelling(); }

  /// Tells the innermost coroutine or scope from all others that are alive. Only for comparing.
  [[nodiscard]] const void* id() const noexcept { return &coroutine(); }

  /// True if this is the coroutine or scope with that id(), or a scope that it awaits, however
  /// deep, in an equal context or on its dispatcher's single_thread(). Then the two never run at
  /// once, and see the same elements.
  [[nodiscard]] bool acts_for(const void* id) const noexcept { return coroutine().acts_for(id); }

  /// Destroys the caller's frames as cancelled; resume() is not called.
  [[nodiscard]] bool unwind() const noexcept { return suspend_to(detail::Step::unwind); }

  /// Unwinds if the caller's job is cancelled, and otherwise carries on.
  [[nodiscard]] bool check() const noexcept { return is_cancelled() && unwind(); }

  /// Goes to the back of the dispatcher's queue, and checks when its turn comes.
  [[nodiscard]] bool yield() const noexcept { return suspend_to(detail::Step::yield); }

  /// The same, for an operation that has taken a value. If the check fails, `holder.on_lost()`
  /// disposes of that. `holder` need not be bound, and no source may know of it.
  [[nodiscard]] bool yield(Waiter& holder) const noexcept;

  /// Counts an operation that need not wait. Returns true if the budget is spent, and the operation
  /// must then give way: `return caller.spend_budget() && caller.yield();`. Hold no lock.
  [[nodiscard]] bool spend_budget() const noexcept {
    // A fiber may have changed threads since its code looked up the address of this variable.
    if (!frame_->is_fiber() && !is_cancelled()) [[likely]] {
      const detail::ThreadState* const thread = detail::attached_thread;
      if (thread && !thread->innermost->budget().count(1)) [[likely]] {
        return false;
      }
    }
    return detail::spend_budget(coroutine());
  }

  /// For an operation that has taken a value without waiting, at a place where it matters if
  /// another thread gets in between, as after taking a lock. The caller carries on, unless
  /// explore() lets others run first, or the budget is spent: then this is yield(holder). Hold no
  /// lock.
  [[nodiscard]] bool carry_on(Waiter& holder) const noexcept {
    return spend_budget() ? yield(holder) : allow_preemption();
  }

  /// The same, for an operation that cannot give its value back. It gives way, but never unwinds.
  [[nodiscard]] bool carry_on() const noexcept {
    if (!spend_budget()) return allow_preemption();
    coroutine().give_way(nullptr);
    return true;
  }

  /// The part of carry_on() that is for explore(), for an operation that has spent its budget.
  [[nodiscard]] bool allow_preemption() const noexcept {
    return executor().preempts_ && executor().preempt(*this);
  }

 private:
  friend detail::Frame& frame_of(Caller caller) noexcept { return *caller.frame_; }

  [[nodiscard]] detail::Coroutine& coroutine() const noexcept { return frame_->coroutine(); }
  [[nodiscard]] bool suspend_to(detail::Step step) const noexcept {
    coroutine().set_step(step);
    return true;
  }

  detail::Frame* frame_;
};

/// Caller::spend_budget() for a loop whose rounds take a nanosecond or two. It counts by itself,
/// and reports in batches, which grow only while the rounds are fast.
class GALPI_API BudgetBatch {
 public:
  /// Counts one operation, and returns true if the batch is full. Then spend() must follow.
  [[nodiscard]] bool count() noexcept { return --left_ == 0; }

  /// Reports the batch and begins the next. Returns what Caller::spend_budget() does.
  [[nodiscard]] bool spend(Caller caller) noexcept {
    const Spent spent = spend(caller, size_);
    left_ = size_ = spent.next_size;
    return spent.is_over;
  }

 private:
  struct Spent {
    std::uint32_t next_size;
    bool is_over;
  };

  // It is not given this object, which can therefore stay in registers.
  [[nodiscard]] GALPI_COLD static Spent spend(Caller caller, std::uint32_t size) noexcept;

  std::uint32_t left_ = 1;
  std::uint32_t size_ = 1;
};

/// Something that a task can await and that takes part in cancellation. All of galpi's waits are
/// operations, and yours can be too.
///
/// `bool suspend(Caller)` begins it. It returns false to carry on at once, or else what it got from
/// Waiter::wait(), from the Caller, or from another operation's suspend(). It may throw before
/// that. `resume()` then gives the result, or throws. A caller that unwinds never calls it.
template <class T>
concept Operation = requires(T& operation, Caller caller) {
  { operation.suspend(caller) } -> std::same_as<bool>;
  operation.resume();
};

/// An Operation that can undo the taking of its value, as a channel's receive() can.
///
/// `void give_back(T&& value) noexcept` is given what resume() gave, at most once and from any
/// thread, if that reaches nobody. Each builder does this for a body that is such an operation, or
/// a callable that returns one. It moves the operation before it begins, and keeps it for as long
/// as the value may come back. A value that resume() never gave is for Waiter::on_lost().
template <class T>
concept ReturnableOperation = Operation<T> && requires(T& operation) {
  requires std::is_object_v<decltype(operation.resume())>;
  operation.give_back(operation.resume());
};

}  // namespace galpi
