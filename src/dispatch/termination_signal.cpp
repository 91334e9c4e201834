// A handler may neither allocate nor lock, so it only leaves its number and posts a semaphore.

#include <galpi/dispatch/termination_signal.hpp>

#include <atomic>
#include <csignal>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include <galpi/core/dispatcher.hpp>
#include <galpi/job/interruptible.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/support/lifetime.hpp>

#include "platform/fork.hpp"
#include "platform/signals.hpp"

namespace galpi {
namespace {

using detail::CaughtSignal;

/// Where one wait gets its signal. It is reused, as a handler may be looking at it.
struct SignalBox {
  std::atomic<int> number{0};
  detail::SignalSemaphore wake;
  SignalBox* next = nullptr;
  bool is_taken = false;
  std::atomic<bool> has_waiting_thread{false};
};

constinit std::atomic<SignalBox*> signal_boxes{nullptr};

void on_termination_signal(int number) {
  for (SignalBox* box = signal_boxes; box; box = box->next) {
    if (int none = 0; box->number.compare_exchange_strong(none, number)) box->wake.post();
  }
}

/// Keeps both signals caught while any box is taken.
class SignalBoxes {
 public:
  SignalBoxes() noexcept {
    detail::call_around_fork([] { instance().mutex_.lock(); }, [] { instance().mutex_.unlock(); },
                             [] { instance().forget_waiting_threads(); });
  }

  static SignalBoxes& instance() {
    static detail::NeverDestroyed<SignalBoxes> boxes;
    return *boxes;
  }

  SignalBox& take() {
    const std::lock_guard lock(mutex_);
    SignalBox& box = free_box();
    box.number = 0;
    if (taken_ == 0) {
      interrupt_.emplace(SIGINT, on_termination_signal);
      terminate_.emplace(SIGTERM, on_termination_signal);
    }
    box.is_taken = true;
    ++taken_;
    return box;
  }

  void give_back(SignalBox& box) noexcept {
    const std::lock_guard lock(mutex_);
    box.is_taken = false;
    if (--taken_ != 0) return;
    interrupt_.reset();
    terminate_.reset();
  }

  void free_if_unused() noexcept {
    const std::lock_guard lock(mutex_);
    if (taken_ != 0) return;
    for (SignalBox* box = signal_boxes.exchange(nullptr); box;)
      delete std::exchange(box, box->next);
  }

 private:
  // Or the child of a fork would catch signals for nobody, and could not be stopped.
  void forget_waiting_threads() noexcept {
    mutex_.unlock();
    for (SignalBox* box = signal_boxes; box; box = box->next) {
      if (box->has_waiting_thread.exchange(false)) give_back(*box);
    }
  }

  static SignalBox& free_box() {
    for (SignalBox* box = signal_boxes; box; box = box->next) {
      if (!box->is_taken) return *box;
    }
    auto* const box = new SignalBox;
    box->next = signal_boxes;
    signal_boxes = box;
    return *box;
  }

  std::mutex mutex_;
  int taken_ = 0;
  std::optional<CaughtSignal> interrupt_;
  std::optional<CaughtSignal> terminate_;
};

GALPI_AFTER_UNLOADING void free_signal_boxes() {
  if (signal_boxes) SignalBoxes::instance().free_if_unused();
}

class SignalCatcher {
 public:
  SignalCatcher() = default;
  SignalCatcher(const SignalCatcher&) = delete;
  ~SignalCatcher() { SignalBoxes::instance().give_back(box_); }

  /// Gives the signal's number, or 0 if it is stopped first.
  int block(const stop_token& stop) {
    const stop_callback interrupt(stop, [this] { box_.wake.post(); });
    box_.has_waiting_thread = true;
    // A wake-up may be left over from the box's last use.
    while (box_.number == 0 && !stop.stop_requested()) box_.wake.wait();
    box_.has_waiting_thread = false;
    return box_.number;
  }

 private:
  SignalBox& box_ = SignalBoxes::instance().take();
};

Task<int> wait_for_signal(std::unique_ptr<SignalCatcher> catcher) {
  // A view has its own limit, so this wait never queues behind other blocking calls.
  const Dispatcher own_thread = dispatchers::io().limited_parallelism(1);
  co_return co_await run_interruptible(
      own_thread, [&](const stop_token& stop) { return catcher->block(stop); });
}

Task<> cancel_on_signal(Task<int> signal, Job work, bool& has_come) {
  const int number = co_await std::move(signal);
  has_come = true;
  work.cancel(number == SIGINT ? "the process got SIGINT" : "the process got SIGTERM");
}

}  // namespace

void detail::start_until_signal(Scope& scope, const Job& work, Task<int> signal, bool& has_come,
                                std::source_location where) {
  // Unconfined, since the work may keep its dispatcher's only thread until it is cancelled.
  const Job watcher = scope.launch(dispatchers::unconfined() + CoroutineName("signal watcher"),
                                   cancel_on_signal(std::move(signal), work, has_come), where);
  work.invoke_on_completion([watcher](const Result<>& /*outcome*/) { watcher.cancel(); });
  work.start();
}

Task<int> await_termination_signal() { return wait_for_signal(std::make_unique<SignalCatcher>()); }

}  // namespace galpi
