#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <utility>

#include <galpi/core/continuation.hpp>
#include <galpi/core/detail/roots.hpp>
#include <galpi/core/task.hpp>

namespace galpi::detail {

/// A coroutine outside the job tree, which ends by resuming a continuation and deletes itself.
template <class T>
class FreeCoroutine final : public Coroutine, public Pooled {
 public:
  FreeCoroutine(Task<T> task, Continuation<T> completion)
      : Coroutine(false), task_(std::move(task)), completion_(std::move(completion)) {
    const Context& context = completion_.context();
    own_context(context.dispatcher() ? context : context + dispatchers::unconfined());
    root_.enter(*this);
  }

  void start_dispatched() noexcept {
    one_has_left_.store(true, std::memory_order_relaxed);
    set_step(Step::start_checked);
    dispatch(DispatchReason::started);
  }

  std::optional<Result<T>> start_here() {
    run_here();
    if (!is_last_to_leave()) return std::nullopt;
    const std::unique_ptr<FreeCoroutine> self(this);
    state_of(completion_).excuse();
    return take_result();
  }

 private:
  Frame& make_body() override { return release_frame(task_, value_); }

  const RecentErrors* recent_errors() const noexcept override { return &recent_errors_; }
  RecentErrors& make_recent_errors() override { return recent_errors_; }

  Coroutine* on_body_end(Ending ending) noexcept override {
    ending_ = ending;
    if (!is_last_to_leave()) return nullptr;
    const std::unique_ptr<FreeCoroutine> self(this);
    call_and_report([&] { completion_.resume_with(take_result()); }, context());
    return nullptr;
  }

  // Of the starter and the body, whichever is done second passes the result on.
  bool is_last_to_leave() noexcept {
    return one_has_left_.exchange(true, std::memory_order_acq_rel);
  }

  Result<T> take_result() {
    if (ending_ == Ending::threw) {
      const std::exception_ptr error = take_error();
      return Result<T>(Failure{error, recent_errors_.note_of(error)});
    }
    if (ending_ == Ending::unwound) return Result<T>::cancelled();
    if constexpr (std::is_void_v<T>) {
      return Result<T>::success();
    } else {
      return Result<T>::success(value_.take());
    }
  }

  Task<T> task_;
  Continuation<T> completion_;
  Slot<T> value_;
  Ending ending_ = Ending::unwound;
  std::atomic<bool> one_has_left_{false};
  RecentErrors recent_errors_;
  FreeRoot root_;
};

}  // namespace galpi::detail
