// A handler may neither allocate nor lock, so it only leaves its number and posts a semaphore.

#include <galpi/dispatch/termination_signal.hpp>

#include <semaphore.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <memory>
#include <mutex>
#include <optional>
#include <system_error>

#include <galpi/core/dispatcher.hpp>
#include <galpi/job/interruptible.hpp>

namespace galpi {
namespace {

/// Where one wait gets its signal. It is reused and never freed, as a handler may be looking at it.
struct SignalBox {
  std::atomic<int> number{0};
  sem_t wake{};
  SignalBox* next = nullptr;
  bool is_taken = false;
};

constinit std::atomic<SignalBox*> signal_boxes{nullptr};

void on_termination_signal(int number) {
  const int interrupted_errno = errno;
  for (SignalBox* box = signal_boxes; box; box = box->next) {
    if (int none = 0; box->number.compare_exchange_strong(none, number)) sem_post(&box->wake);
  }
  errno = interrupted_errno;
}

/// Catches a signal while it lives. That cannot fail for the two in question.
class CaughtSignal {
 public:
  CaughtSignal(const CaughtSignal&) = delete;

#ifdef _WIN32
  explicit CaughtSignal(int number) noexcept
      : number_(number), before_(std::signal(number, on_termination_signal)) {}
  ~CaughtSignal() { std::signal(number_, before_); }

 private:
  int number_;
  void (*before_)(int);
#else
  explicit CaughtSignal(int number) noexcept : number_(number) {
    struct sigaction action = {};
    action.sa_handler = on_termination_signal;
    action.sa_flags = SA_RESTART;
    sigemptyset(&action.sa_mask);
    sigaction(number, &action, &before_);
  }
  ~CaughtSignal() { sigaction(number_, &before_, nullptr); }

 private:
  int number_;
  struct sigaction before_ = {};
#endif
};

/// Keeps both signals caught while any box is taken.
class SignalBoxes {
 public:
  /// Never destroyed, since a wait can end while the program exits.
  static SignalBoxes& instance() {
    static auto* const boxes = new SignalBoxes;
    return *boxes;
  }

  SignalBox& take() {
    const std::lock_guard lock(mutex_);
    SignalBox& box = free_box();
    box.is_taken = true;
    box.number = 0;
    if (taken_++ == 0) {
      interrupt_.emplace(SIGINT);
      terminate_.emplace(SIGTERM);
    }
    return box;
  }

  void give_back(SignalBox& box) noexcept {
    const std::lock_guard lock(mutex_);
    box.is_taken = false;
    if (--taken_ == 0) {
      interrupt_.reset();
      terminate_.reset();
    }
  }

 private:
  static SignalBox& free_box() {
    for (SignalBox* box = signal_boxes; box; box = box->next) {
      if (!box->is_taken) return *box;
    }
    auto box = std::make_unique<SignalBox>();
    if (sem_init(&box->wake, 0, 0) != 0) {
      throw std::system_error(errno, std::generic_category(),
                              "await_termination_signal cannot make its semaphore");
    }
    box->next = signal_boxes;
    signal_boxes = box.get();
    return *box.release();
  }

  std::mutex mutex_;
  int taken_ = 0;
  std::optional<CaughtSignal> interrupt_;
  std::optional<CaughtSignal> terminate_;
};

class SignalCatcher {
 public:
  SignalCatcher() = default;
  SignalCatcher(const SignalCatcher&) = delete;
  ~SignalCatcher() { SignalBoxes::instance().give_back(box_); }

  /// Gives the signal's number, or 0 if it is stopped first.
  int block(const std::stop_token& stop) {
    const std::stop_callback interrupt(stop, [this] { sem_post(&box_.wake); });
    // A wake-up may be left over from the box's last use.
    while (box_.number == 0 && !stop.stop_requested()) sem_wait(&box_.wake);
    return box_.number;
  }

 private:
  SignalBox& box_ = SignalBoxes::instance().take();
};

Task<int> wait_for_signal(std::unique_ptr<SignalCatcher> catcher) {
  // A view has its own limit, so this wait never queues behind other blocking calls.
  const Dispatcher own_thread = dispatchers::io().limited_parallelism(1);
  co_return co_await run_interruptible(
      own_thread, [&](const std::stop_token& stop) { return catcher->block(stop); });
}

}  // namespace

Task<int> await_termination_signal() { return wait_for_signal(std::make_unique<SignalCatcher>()); }

}  // namespace galpi
