#include "thread_probe.hpp"

#include <fstream>
#include <new>
#include <string>

#include "system.hpp"

#ifdef GALPI_LINUX
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace galpi::detail {

#ifdef GALPI_LINUX

namespace {

/// Its number, "running", or nothing.
std::string system_call_of(long thread) noexcept try {
  std::string call;
  std::ifstream("/proc/self/task/" + std::to_string(thread) + "/syscall") >> call;
  return call;
} catch (const std::bad_alloc&) {
  return {};
}

}  // namespace

ThreadProbe::ThreadProbe() noexcept : id_(syscall(SYS_gettid)) {
  pthread_getcpuclockid(pthread_self(), &clock_);
}

std::chrono::nanoseconds ThreadProbe::cpu_time() const noexcept {
  timespec time{};
  clock_gettime(clock_, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

bool ThreadProbe::is_runnable() const noexcept { return system_call_of(id_) == "running"; }

bool ThreadProbe::may_wait_for_thread() const noexcept {
  const std::string call = system_call_of(id_);
#ifdef SYS_futex_time64
  if (call == std::to_string(SYS_futex_time64)) return true;
#endif
  return call.empty() || call == std::to_string(SYS_futex);
}

#else

ThreadProbe::ThreadProbe() noexcept = default;

std::chrono::nanoseconds ThreadProbe::cpu_time() const noexcept {
  const std::chrono::duration<double> time(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  return std::chrono::duration_cast<std::chrono::nanoseconds>(time);
}

bool ThreadProbe::is_runnable() const noexcept { return false; }

bool ThreadProbe::may_wait_for_thread() const noexcept { return true; }

#endif

}  // namespace galpi::detail
