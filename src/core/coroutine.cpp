// The resume loop.

#include <galpi/core/detail/call_trail.hpp>
#include <galpi/core/detail/coroutine.hpp>

#include <memory>
#include <span>

#include <galpi/core/blocked_thread.hpp>
#include <galpi/core/detail/activation.hpp>
#include <galpi/core/detail/fiber_frame.hpp>
#include <galpi/core/detail/promise.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/core/waiter.hpp>
#include <galpi/platform/compiler.hpp>

#include "immediate.hpp"
#include "platform/current_exception.hpp"
#include "process_state.hpp"
#include "runtime_link.hpp"

void galpi::Executor::note_thread() noexcept {
  const void* const thread = detail::Activation::innermost_address();
  const void* seen = only_thread_.load(std::memory_order_relaxed);
  if (seen == this || seen == thread) return;
  if (immediate_base_) return immediate_base_->note_thread();
  if (seen || !only_thread_.compare_exchange_strong(seen, thread, std::memory_order_relaxed)) {
    only_thread_.store(this, std::memory_order_relaxed);
  }
}

namespace galpi::detail {
namespace {

/// Calls `innermost()` inside the guards of all the entries that have a resume hook.
template <class F>
void call_inside_hooks(std::span<const ContextEntry> entries, F& innermost) {
  while (!entries.empty() && !entries.front().around) entries = entries.subspan(1);
  if (entries.empty()) return innermost();
  auto rest = [&] { call_inside_hooks(entries.subspan(1), innermost); };
  const auto call_rest = [](void* erased) { (*static_cast<decltype(rest)*>(erased))(); };
  entries.front().around(entries.front().element.get(), call_rest, &rest);
}

}  // namespace

GALPI_ALWAYS_INLINE inline bool Coroutine::park(Activation& activation) noexcept {
  step_ = Step::wake;
  Waiter& waiter = *waiter_;
  const WaitState::Park outcome =
      wait_.park(waiter.epoch_, waiter.mode_ != WaitMode::uninterruptible);
  if (outcome == WaitState::Park::parked) [[likely]] {
    return true;
  }
  if (outcome == WaitState::Park::interrupted) {
    const bool leaves = waiter.mode_ == WaitMode::cancellable_queued;
    waiter.owns_coroutine_ = leaves;
    if (leaves) activation.set_running(nullptr);
    waiter.on_cancel();
    if (leaves) return true;
  }
  return !wait_.hand_off();
}

GALPI_ALWAYS_INLINE inline Step Coroutine::wake() noexcept {
  Waiter& waiter = *waiter_;
  if (waiter.resumption_ == Resumption::cancelled) return Step::unwind;
  if (is_cancelling() && waiter.mode_ != WaitMode::uninterruptible) [[unlikely]] {
    if (waiter.resumption_ == Resumption::unchecked) return Step::deliver_error;
    waiter.on_lost();
    return Step::unwind;
  }
  return Step::resume;
}

// Takes steps until the coroutine leaves this thread. Returns another to run on at once, if any.
GALPI_ALWAYS_INLINE inline Coroutine* Coroutine::advance(Activation& activation) noexcept {
  Step step = step_;
  if (step == Step::resume_checked) {
    step = is_cancelling() ? Step::unwind : Step::resume;
  } else if (step == Step::wake) {
    step = wake();
  } else if (step <= Step::start_checked) {
    step = start();
  }
  // Tested in turn, since a switch would cost an indirect jump on every suspension.
  for (;;) {
    for (step_ = step; step == Step::resume; step = step_) {
      if (!top_) return finish(activation, has_error() ? Ending::threw : Ending::returned);
      if (top_->is_fiber()) [[unlikely]] {
        if (static_cast<FiberFrame*>(top_)->run_fiber()) continue;
      }
      top_->handle().resume();
    }
    if (step == Step::yield) {
      step_ = Step::resume_checked;
      activation.set_running(nullptr);
      dispatch(DispatchReason::yielded);
      return nullptr;
    }
    if (step == Step::park) {
      if (park(activation)) return nullptr;
      if (waiter_->resumption_ != Resumption::cancelled && activation.spend_budget(*this)) {
        return try_again_later(activation);
      }
      step = wake();
    } else if (step >= Step::enter_scope) {
      return enter_scope(activation);
    } else if (step == Step::give_way) {
      step_ = waiter_ ? Step::wake : Step::resume;
      return try_again_later(activation);
    } else {
      const Step next = step == Step::unwind ? unwind(activation) : deliver_error();
      if (next == Step::yield) [[unlikely]] {
        return try_again_later(activation);
      }
      if (step == Step::unwind && !top_) return finish(activation, Ending::unwound);
      step = next;
    }
  }
}

GALPI_ALWAYS_INLINE inline void Coroutine::resume_loop(const Executor* turn_of,
                                                       ThreadState& thread) noexcept {
  Activation activation(this, turn_of, thread);
  for (Coroutine* next = this;;) {
    if (next->context_.data_->has_resume_hooks) [[unlikely]] {
      next = next->advance_inside_hooks(activation);
    } else {
      next = next->advance(activation);
    }
    if (!next) return;
    activation.set_running(next);
  }
}

void Coroutine::run() noexcept {
  // Another thread may have renewed the ticket, without taking the executor's lock.
  if (ticket_.load(std::memory_order_acquire) == QueueTicket::queued_locally) [[likely]] {
    ticket_.store(QueueTicket::none, std::memory_order_relaxed);
  } else if (ticket_.exchange(QueueTicket::none, std::memory_order_acq_rel) != QueueTicket::stale) {
    executor().note_thread();
  } else {
    return on_stale_ticket();
  }
  if (has_observers()) [[unlikely]] {
    return runtime().observe_turn(*this);
  }
  ThreadState* const thread = attached_thread;
  if (!thread || thread->innermost) [[unlikely]] {
    return run_turn();
  }
  resume_loop(&executor(), *thread);  // With no coroutine beneath, there is no guard to hide.
}

bool Coroutine::make_ticket_stale() noexcept {
  QueueTicket seen = ticket_.load(std::memory_order_relaxed);
  return (seen == QueueTicket::queued || seen == QueueTicket::queued_locally) &&
         ticket_.compare_exchange_strong(seen, QueueTicket::stale, std::memory_order_acq_rel);
}

bool Coroutine::renew_stale_ticket() noexcept {
  QueueTicket seen = QueueTicket::stale;
  return ticket_.compare_exchange_strong(seen, ticket_for(executor()), std::memory_order_acq_rel);
}

// A loop would run the coroutine at once, in the middle of the code that blocks.
DispatchReason Coroutine::reason_for_timer() noexcept {
  return BlockedThread::serving() ? DispatchReason::resumed : DispatchReason::timer;
}

GALPI_NOINLINE void Coroutine::run_in(const Executor* turn_of) noexcept {
  ThreadState& thread = this_thread_state();
  ResumeGuard* const guards = thread.guard;
  if (guards) [[unlikely]] {
    guards->hide_all();
  }
  resume_loop(turn_of, thread);
  if (guards) [[unlikely]] {
    guards->show_all();
  }
}

GALPI_NOINLINE Coroutine* Coroutine::advance_inside_hooks(Activation& activation) noexcept {
  const Context context = context_;  // The guards outlast the coroutine.
  Coroutine* next = nullptr;
  auto body = [&] {
    next = advance(activation);
    activation.set_running(nullptr);
  };
  call_inside_hooks(context.data_->entries, body);
  return next;
}

Coroutine* Coroutine::finish(Activation& activation, Ending ending) noexcept {
  activation.set_running(nullptr);
  Coroutine* const caller = on_body_end(ending);
  // The caller of a plug-in's scope may go on to unload this very code.
  if (this_copy_can_be_unloaded && caller && caller->copy_of_galpi() != this_copy()) [[unlikely]] {
    caller->dispatch(DispatchReason::resumed);
    return nullptr;
  }
  return caller;
}

std::uint64_t Coroutine::copy_of_galpi() const noexcept { return this_copy(); }

Coroutine* Coroutine::enter_scope(Activation& activation) noexcept {
  if (step_ == Step::enter_scope) return inner_;
  activation.set_running(nullptr);
  const bool gives_way = &inner_->executor() == &executor();
  if (gives_way || !ImmediateExecutor::may_run_inline(inner_->executor())) {
    inner_->dispatch(gives_way ? DispatchReason::yielded : DispatchReason::resumed);
    return nullptr;
  }
  if (!inner_->dispatch_as_inline_scope()) return nullptr;
  return activation.spend_budget(*this) ? try_again_later(activation) : this;
}

Coroutine* Coroutine::try_again_later(Activation& activation) noexcept {
  activation.set_running(nullptr);
  dispatch(DispatchReason::yielded);
  return nullptr;
}

Step Coroutine::start() noexcept {
  if (step_ == Step::start_checked && is_cancelling()) return Step::unwind;
  step_ = Step::resume;
  try {
    top_ = &make_body();
    top_->attach(*this, nullptr);
  } catch (...) {
    capture_exception();
  }
  return step_;
}

GALPI_NOINLINE Step Coroutine::unwind(Activation& activation) noexcept {
  if (has_flag(has_launched) && is_cancelling()) keep_children_held();
  while (top_ && !top_->is_boundary()) {
    if (may_have_borrowers(*top_)) [[unlikely]] {
      if (const Step instead = wait_for_borrowers(Step::unwind); instead != Step::unwind) {
        return instead;
      }
    }
    if (top_->is_fiber()) break;
    Frame& frame = *top_;
    leave(frame);
    // Guards that commit or roll back must take cancellation for a failure.
    destroy_as_failed(frame.handle(), activation.exceptions());
  }
  if (top_) note_interruption();
  unwound_ = true;
  return Step::resume;
}

GALPI_NOINLINE Step Coroutine::deliver_error() noexcept {
  if (!top_ || !has_flag(has_launched) || !is_cancelling()) return Step::resume;
  keep_children_held();
  return may_have_borrowers(*top_) ? wait_for_borrowers(Step::resume) : Step::resume;
}

void Coroutine::capture_exception() noexcept {
  note_interruption();
  if (is_handling<Cancelled>()) {
    step_ = Step::unwind;
    return;
  }
  set_error(current_error());
  CallTrail::note_leaving(top_, error_);
  if (is_cancelling()) step_ = Step::deliver_error;
}

void Coroutine::note_failed_operation() noexcept {
  if (Coroutine* const running = Activation::running_here()) running->note_interruption();
}

std::exception_ptr Coroutine::take_error() noexcept {
  std::exception_ptr error = std::move(error_);
  std::destroy_at(&error_);
  has_error_ = false;
  return error;
}

void Coroutine::rethrow() { std::rethrow_exception(take_error()); }

void Coroutine::interrupt() noexcept {
  if (wait_.interrupt()) end_interrupted_wait();
}

bool Coroutine::cancel_without_job() noexcept {
  set_cancelling();
  return wait_.interrupt();
}

void Coroutine::end_interrupted_wait() noexcept {
  waiter_->owns_coroutine_ = true;
  waiter_->on_cancel();
}

bool Coroutine::acts_for(const void* other) const noexcept {
  const Coroutine* outer = this;
  while (outer && outer != other) outer = outer->scope_caller();
  if (!outer) return false;
  const ContextData& ours = *context_.data_;
  const ContextData& theirs = *outer->context_.data_;
  if (&ours == &theirs) return true;
  return (ours.executor == theirs.executor || ours.executor->owner() == theirs.executor) &&
         ours.has_elements_of(theirs);
}

void Coroutine::on_rejected() noexcept {
  set_cancelling();
  interrupt();
}

void throw_empty_task() {
  throw Misuse(
      "this Task is empty: it has been awaited, launched or moved from. A task runs once; call the "
      "function again, or use async() to share its result");
}

}  // namespace galpi::detail
