#include "exit_handler.hpp"

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <utility>

#include <galpi/platform/spin_lock.hpp>

#include "core/process_state.hpp"
#include "core/thread_record.hpp"
#include "platform/process.hpp"

namespace galpi::detail {
namespace {

// A thread that only ends looks the same as one that calls exit(), and each costs a registration.
constexpr int most_renewals_by_other_threads = 1024;

constinit SpinLock registration_lock;
void (*exit_handler)() = nullptr;  // GCC 12 refuses constinit on this declarator.
constinit bool has_run_exit_handler = false;
constinit bool is_forked_child = false;

constinit std::atomic<int> renewals_by_other_threads{0};
constinit std::atomic<std::uint64_t> signs_of_work{0};
constinit std::atomic<std::uint64_t> next_renewal{1};

// In a plug-in, one that came after the others had run would be called when its code is gone.
void renew_exit_handler() noexcept {
  const std::lock_guard lock(registration_lock);
  if (!has_run_exit_handler) std::atexit(run_exit_handler);
}

struct ExitWatch {
  ~ExitWatch() {
    const auto* const thread = static_cast<const ThreadRecord*>(attached_thread);
    if (thread && thread->has_returned) return;
    if ((thread && thread->is_main) || renewals_by_other_threads < most_renewals_by_other_threads) {
      ++renewals_by_other_threads;
      renew_exit_handler();
    }
  }
};

}  // namespace

void set_exit_handler(void (*handler)()) noexcept {
  exit_handler = handler;
  renew_exit_handler();
}

void run_exit_handler() noexcept {
  registration_lock.lock();
  const bool is_first = !std::exchange(has_run_exit_handler, true);
  registration_lock.unlock();
  if (is_first && exit_handler) exit_handler();
}

bool has_exit_handler_run() noexcept {
  const std::lock_guard lock(registration_lock);
  return has_run_exit_handler;
}

void watch_thread_for_exit() noexcept {
  if (this_copy_can_be_unloaded) return;
  // Making the object takes the dynamic linker's lock. The constructor or destructor of a library
  // runs under that, and may be waiting for this thread.
  // And after a fork, a thread that is gone may hold the lock that asking about that takes.
  if (!this_thread_record().is_main && (is_forked_child || may_have_opened_libraries())) return;
  [[maybe_unused]] thread_local const ExitWatch watch;
}

// The gaps grow by a quarter each time, so there are fewer than 200.
void renew_exit_handler_if_due() noexcept {
  const std::uint64_t count = signs_of_work.fetch_add(1, std::memory_order_relaxed) + 1;
  std::uint64_t due = next_renewal.load(std::memory_order_relaxed);
  if (count >= due && next_renewal.compare_exchange_strong(due, count + count / 4 + 1)) {
    renew_exit_handler();
  }
}

void lock_exit_handler() noexcept { registration_lock.lock(); }

void unlock_exit_handler(bool is_child) noexcept {
  if (is_child) is_forked_child = true;
  registration_lock.unlock();
}

}  // namespace galpi::detail
