#include "thread_probe.hpp"

#include <fstream>
#include <locale>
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

bool ThreadProbe::is_in_other_system_call() const noexcept try {
  std::ifstream file("/proc/self/task/" + std::to_string(id_) + "/syscall");
  file.imbue(std::locale::classic());
  long call = 0;
#ifdef SYS_futex_time64
  return file >> call && call != SYS_futex && call != SYS_futex_time64;
#else
  return file >> call && call != SYS_futex;
#endif
} catch (const std::bad_alloc&) {
  return false;
}

#else

ThreadProbe::ThreadProbe() noexcept = default;

std::chrono::nanoseconds ThreadProbe::cpu_time() const noexcept {
  const std::chrono::duration<double> time(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  return std::chrono::duration_cast<std::chrono::nanoseconds>(time);
}

bool ThreadProbe::is_in_other_system_call() const noexcept { return false; }

#endif

}  // namespace galpi::detail
