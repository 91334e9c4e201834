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

ThreadProbe::ThreadProbe() noexcept : id_(syscall(SYS_gettid)) {
  pthread_getcpuclockid(pthread_self(), &clock_);
}

std::chrono::nanoseconds ThreadProbe::cpu_time() const noexcept {
  timespec time{};
  clock_gettime(clock_, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

bool ThreadProbe::may_wait_for_thread() const noexcept try {
  std::string call;  // Its number, or "running".
  if (!(std::ifstream("/proc/self/task/" + std::to_string(id_) + "/syscall") >> call)) return true;
#ifdef SYS_futex_time64
  if (call == std::to_string(SYS_futex_time64)) return true;
#endif
  return call == std::to_string(SYS_futex);
} catch (const std::bad_alloc&) {
  return true;
}

#else

ThreadProbe::ThreadProbe() noexcept = default;

std::chrono::nanoseconds ThreadProbe::cpu_time() const noexcept {
  const std::chrono::duration<double> time(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  return std::chrono::duration_cast<std::chrono::nanoseconds>(time);
}

bool ThreadProbe::may_wait_for_thread() const noexcept { return true; }

#endif

}  // namespace galpi::detail
