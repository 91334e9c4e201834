#pragma once

#include <atomic>
#include <csignal>

#include "system.hpp"

#ifdef GALPI_LINUX
#include <semaphore.h>
#endif

namespace galpi::detail {

/// One more than the highest number of a signal, on any system.
inline constexpr int signal_limit = 129;

/// Catches a signal while it lives, and then gives it its earlier effect again.
class CaughtSignal {
 public:
  /// Throws: std::system_error if the signal cannot be caught.
  CaughtSignal(int number, void (*handler)(int));
  CaughtSignal(const CaughtSignal&) = delete;
  ~CaughtSignal();

  /// For a handler to call, since some systems remove it with each delivery.
  static void keep_catching(int number, void (*handler)(int)) noexcept;

 private:
  int number_;
#ifdef GALPI_POSIX
  struct sigaction before_ = {};
#else
  void (*before_)(int);
#endif
};

/// A semaphore that a signal handler may post.
class SignalSemaphore {
 public:
  SignalSemaphore() noexcept;
  SignalSemaphore(const SignalSemaphore&) = delete;
  ~SignalSemaphore();

  /// Leaves errno as it was.
  void post() noexcept;
  /// May also return for no reason.
  void wait() noexcept;

 private:
#ifdef GALPI_LINUX
  sem_t semaphore_{};
#else
  std::atomic<bool> is_posted_{false};
#endif
};

/// While it lives, the calling thread takes no signal, and neither does a thread that it starts.
class SignalsBlocked {
 public:
  SignalsBlocked() noexcept;
  SignalsBlocked(const SignalsBlocked&) = delete;
  ~SignalsBlocked();

  /// A write to a closed pipe, or past the limit on a file's size, also raises a deadly signal.
  static void discard_signal_for(int error) noexcept;

#ifdef GALPI_POSIX
 private:
  sigset_t before_;
#endif
};

}  // namespace galpi::detail
