#include "signals.hpp"

#include <cerrno>
#include <chrono>
#include <string>
#include <system_error>
#include <thread>

#ifdef GALPI_POSIX
#include <pthread.h>
#endif

namespace galpi::detail {
namespace {

[[noreturn]] void throw_cannot_catch(int number) {
  throw std::system_error(EINVAL, std::generic_category(),
                          "galpi cannot catch signal " + std::to_string(number));
}

}  // namespace

#ifdef GALPI_POSIX

CaughtSignal::CaughtSignal(int number, void (*handler)(int)) : number_(number) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigemptyset(&action.sa_mask);
  if (sigaction(number, &action, &before_) != 0) throw_cannot_catch(number);
}

CaughtSignal::~CaughtSignal() { sigaction(number_, &before_, nullptr); }

void CaughtSignal::keep_catching(int /*number*/, void (* /*handler*/)(int)) noexcept {}

SignalsBlocked::SignalsBlocked() noexcept {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before_);
}

SignalsBlocked::~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

void SignalsBlocked::discard_signal_for(int error) noexcept {
  if (error != EPIPE && error != EFBIG) return;
  int number = error == EPIPE ? SIGPIPE : SIGXFSZ;
  sigset_t signals;
  if (sigpending(&signals) != 0 || sigismember(&signals, number) != 1) return;
  sigemptyset(&signals);
  sigaddset(&signals, number);
  sigwait(&signals, &number);
}

#else

CaughtSignal::CaughtSignal(int number, void (*handler)(int))
    : number_(number), before_(std::signal(number, handler)) {
  if (before_ == SIG_ERR) throw_cannot_catch(number);
}

CaughtSignal::~CaughtSignal() { std::signal(number_, before_); }

void CaughtSignal::keep_catching(int number, void (*handler)(int)) noexcept {
  std::signal(number, handler);
}

SignalsBlocked::SignalsBlocked() noexcept = default;

SignalsBlocked::~SignalsBlocked() = default;

void SignalsBlocked::discard_signal_for(int /*error*/) noexcept {}

#endif

#ifdef GALPI_LINUX

SignalSemaphore::SignalSemaphore() noexcept { sem_init(&semaphore_, 0, 0); }

SignalSemaphore::~SignalSemaphore() { sem_destroy(&semaphore_); }

void SignalSemaphore::post() noexcept {
  const int callers_errno = errno;
  sem_post(&semaphore_);
  errno = callers_errno;
}

void SignalSemaphore::wait() noexcept { sem_wait(&semaphore_); }

#else

// Standard C++ lets a handler do no more than write an atomic variable.

SignalSemaphore::SignalSemaphore() noexcept = default;

SignalSemaphore::~SignalSemaphore() = default;

void SignalSemaphore::post() noexcept { is_posted_ = true; }

void SignalSemaphore::wait() noexcept {
  while (!is_posted_.exchange(false)) std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

#endif

}  // namespace galpi::detail
