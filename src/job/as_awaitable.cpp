#include <galpi/job/as_awaitable.hpp>

#include <atomic>
#include <thread>
#include <utility>

#include <galpi/core/dispatcher.hpp>
#include <galpi/core/executor.hpp>
#include <galpi/core/unhandled.hpp>
#include <galpi/job/cancel_on_stop.hpp>

namespace galpi::detail {

/// Resumes the caller in a turn of its own, so that no foreign code runs in the middle of a job's
/// completion. The call, start() and the executor's queue each have a share of it.
class ForeignCall::Resumer final : public Runnable {
 public:
  Resumer(Context context, std::coroutine_handle<> caller) noexcept
      : context_(std::move(context)), caller_(caller.address()) {}

  static void dispatch(const std::shared_ptr<Resumer>& self) noexcept {
    self->queued_ = self;
    self->context_.executor()->dispatch(*self, DispatchReason::resumed);
  }

  /// Returns false if the turn has come already, inside start().
  [[nodiscard]] bool leave_start() noexcept {
    starting_thread_.store({}, std::memory_order_relaxed);
    return !has_run_inside_start_;
  }

  void forget_caller() noexcept { caller_.store(nullptr); }

  void run() noexcept override {
    const std::shared_ptr<Resumer> self = std::move(queued_);
    if (starting_thread_.load(std::memory_order_relaxed) == std::this_thread::get_id()) {
      has_run_inside_start_ = true;  // Resuming it here would grow the stack with each await.
    } else if (void* const caller = caller_.exchange(nullptr)) {
      call_and_report([&] { std::coroutine_handle<>::from_address(caller).resume(); }, context_);
    }
  }

 private:
  Context context_;
  std::atomic<void*> caller_;
  std::atomic<std::thread::id> starting_thread_{std::this_thread::get_id()};
  bool has_run_inside_start_ = false;  // Only the starting thread uses it.
  std::shared_ptr<Resumer> queued_;
};

ForeignCall::ForeignCall(const Context& context, std::source_location where)
    : scope_(supervising, context, where) {}

ForeignCall::~ForeignCall() {
  if (resumer_) resumer_->forget_caller();
}

bool ForeignCall::start(Job job, const stop_token& token, std::coroutine_handle<> caller) {
  const auto resumer = std::make_shared<Resumer>(scope_.context(), caller);
  resumer_ = resumer;
  cancel_on_stop(job, token);
  // Once the scope has completed, its destructor has nothing to wait for.
  scope_.close().invoke_on_completion(
      [resumer](const Result<>& /*outcome*/) { Resumer::dispatch(resumer); });
  job.start();
  return resumer->leave_start();
}

}  // namespace galpi::detail
