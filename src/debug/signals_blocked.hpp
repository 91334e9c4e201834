#pragma once

#include <cerrno>
#include <csignal>
#include <ctime>

namespace galpi::detail {

/// While it lives, the calling thread takes no signal, and neither does a thread that it starts.
class SignalsBlocked {
 public:
  SignalsBlocked(const SignalsBlocked&) = delete;

#ifdef _WIN32
  SignalsBlocked() noexcept = default;
  ~SignalsBlocked() {}  // Not trivial, so that a guard does not count as unused.

  static void discard_signal_for(int /*error*/) noexcept {}
#else
  SignalsBlocked() noexcept {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  /// A write to a closed pipe, or past the limit on a file's size, also raises a deadly signal.
  static void discard_signal_for(int error) noexcept {
    if (error != EPIPE && error != EFBIG) return;
    sigset_t raised;
    sigemptyset(&raised);
    sigaddset(&raised, error == EPIPE ? SIGPIPE : SIGXFSZ);
    const timespec no_wait{};
    sigtimedwait(&raised, nullptr, &no_wait);
  }

 private:
  sigset_t before_;
#endif
};

}  // namespace galpi::detail
