// A handler may neither allocate nor lock, so it only passes its signal's number to a thread.

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <map>
#include <mutex>
#include <system_error>
#include <thread>

#include <galpi/core/unhandled.hpp>
#include <galpi/debug/dump.hpp>

namespace galpi {
namespace {

constinit std::atomic<int> signal_pipe{-1};

void on_signal(int signal) {
  const int interrupted_errno = errno;
#ifdef _WIN32
  std::signal(signal, on_signal);  // Each delivery removes the handler.
#endif
  // A full pipe already holds requests enough.
  [[maybe_unused]] const auto written = write(signal_pipe, &signal, sizeof signal);
  errno = interrupted_errno;
}

#ifdef _WIN32
bool open_pipe(std::array<int, 2>& ends) {
  return _pipe(ends.data(), 4096, O_BINARY | O_NOINHERIT) == 0;
}

bool catch_signal(int signal) { return std::signal(signal, on_signal) != SIG_ERR; }
#else
bool open_pipe(std::array<int, 2>& ends) {
  if (pipe(ends.data()) != 0) return false;
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  fcntl(ends[1], F_SETFL, O_NONBLOCK);
  return true;
}

bool catch_signal(int signal) {
  struct sigaction action = {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigemptyset(&action.sa_mask);
  return sigaction(signal, &action, nullptr) == 0;
}
#endif

[[noreturn]] void throw_errno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

/// Never destroyed, so that a program that hangs while it exits can be dumped too.
class SignalDumper {
 public:
  SignalDumper() {
    std::array<int, 2> ends{};
    if (!open_pipe(ends)) throw_errno("dump_coroutines_on_signal cannot make its pipe");
    signal_pipe = ends[1];
    std::thread(&SignalDumper::serve, this, ends[0]).detach();
  }

  void watch(int signal, const DumpOptions& options) {
    const std::lock_guard lock(mutex_);
    if (!catch_signal(signal)) {
      throw_errno("dump_coroutines_on_signal cannot catch signal " + std::to_string(signal));
    }
    options_[signal] = options;
  }

 private:
  void serve(int requests) {
    for (int signal = 0;;) {
      const auto got = read(requests, &signal, sizeof signal);
      if (got < 0 && errno == EINTR) continue;
      if (got <= 0) return;
      call_and_report([&] { std::fputs(dump_coroutines(options_for(signal)).c_str(), stderr); });
    }
  }

  DumpOptions options_for(int signal) {
    const std::lock_guard lock(mutex_);
    return options_[signal];
  }

  std::mutex mutex_;
  std::map<int, DumpOptions> options_;
};

}  // namespace

void dump_coroutines_on_signal(int signal, const DumpOptions& options) {
  static auto* const dumper = new SignalDumper;
  dumper->watch(signal, options);
}

}  // namespace galpi
