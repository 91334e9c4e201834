#include <galpi/core/continuation.hpp>

#include <mutex>
#include <new>

#include <galpi/core/detail/activation.hpp>

namespace galpi::detail {

void throw_second_resume() {
  throw Misuse(
      "this continuation has already been resumed. Resume it once, or use try_resume() where "
      "several callbacks race");
}

void throw_empty_continuation() {
  throw Misuse("this continuation has been moved from; copy it instead");
}

std::exception_ptr dropped_continuation_error() noexcept {
  try {
    return std::make_exception_ptr(Abandoned(was_dropped));
  } catch (const std::bad_alloc&) {
    return std::current_exception();
  }
}

void ContinuationWaiter::begin(Caller caller) noexcept {
  bind(caller);
  began_cancelled_ = caller.is_cancelled();
}

bool ContinuationWaiter::is_active() noexcept {
  const std::lock_guard lock(lock_);
  return phase_ == Phase::waiting && !began_cancelled_;
}

bool ContinuationWaiter::is_cancelled() noexcept {
  const std::lock_guard lock(lock_);
  return phase_ == Phase::cancelled || began_cancelled_;
}

void ContinuationWaiter::set_cancellation_handler(Callback<void()> handler) {
  std::unique_lock lock(lock_);
  if (has_handler_) {
    throw Misuse("this continuation already has a cancellation handler; do both things in one");
  }
  has_handler_ = true;
  if (phase_ == Phase::cancelled) {
    lock.unlock();
    call_and_report(handler, report_context());
  } else if (phase_ != Phase::done) {
    handler_ = std::move(handler);
  }
}

bool ContinuationWaiter::claim_if_waiting() noexcept {
  const std::lock_guard lock(lock_);
  if (phase_ != Phase::waiting || !claim()) return false;
  phase_ = Phase::resumed;
  return true;
}

void ContinuationWaiter::run_cancellation_handler() noexcept {
  lock_.lock();
  phase_ = Phase::cancelled;
  const Callback<void()> handler = std::move(handler_);
  lock_.unlock();
  if (!handler) return;
  const Activation apart(nullptr);  // It is no part of the coroutine or fiber that cancels.
  call_and_report(handler, report_context());
}

void ContinuationWaiter::drop_cancellation_handler() noexcept {
  lock_.lock();
  if (phase_ != Phase::cancelled) phase_ = Phase::done;
  const Callback<void()> handler = std::move(handler_);
  lock_.unlock();
}

void ContinuationWaiter::on_cancel() noexcept {
  run_cancellation_handler();
  commit(Resumption::cancelled);
}

}  // namespace galpi::detail
