// Whether galpi's own threads are in the middle of a turn, for exit, fork and unloading.

#include <chrono>
#include <mutex>
#include <thread>

#include <galpi/core/detail/unloading.hpp>
#include <galpi/core/errors.hpp>

#include "process_state.hpp"
#include "runtime_link.hpp"
#include "thread_record.hpp"

namespace galpi::detail {
namespace {

constexpr std::uint32_t turns_in_long_run = 1024;

constexpr std::chrono::seconds patience_with_turns{1};
constexpr std::chrono::microseconds pause_between_looks{200};

}  // namespace

void count_turn() noexcept {
  std::atomic<std::uint32_t>& turns = this_thread_record().turns;
  const std::uint32_t count = turns.load(std::memory_order_relaxed) + 1;
  turns.store(count, std::memory_order_release);
  if (count % turns_in_long_run == 0) [[unlikely]] {
    runtime().on_long_run();
  }
}

std::uint32_t turns_of_all_threads() noexcept {
  std::uint32_t turns = 0;
  process_state().for_each_thread([&](const ThreadRecord& thread) { turns += thread.turns; });
  return turns;
}

Idle::Idle() noexcept {
  ThreadRecord& thread = this_thread_record();
  if (thread.has_lost_pool) {
    abort_on_misuse(
        "a coroutine on one of galpi's threads called fork(), and has suspended or ended in the "
        "child, which has no other thread. There, call exec or _exit");
  }
  thread.is_awake = false;
}

Idle::~Idle() { runtime().on_wake(); }

void wait_for_turns(std::uint32_t turns, std::uint64_t copies,
                    std::chrono::milliseconds patience_with_io) noexcept {
  ProcessState& process = process_state();
  const std::thread::id self = std::this_thread::get_id();
  const auto began = std::chrono::steady_clock::now();
  process.for_each_thread([](ThreadRecord& thread) { thread.turns_at_last_look = thread.turns; });
  for (;;) {
    const auto waited = std::chrono::steady_clock::now() - began;
    bool is_any_busy = false;
    process.for_each_thread([&](ThreadRecord& thread) {
      if (thread.id == self) return;
      is_any_busy |= thread.is_surveying;
      if (!thread.is_awake || (thread.copies & copies) == 0) return;
      if (thread.turns - thread.turns_at_last_look >= turns) return;
      if (thread.kind == ThreadKind::blocking && waited >= patience_with_io &&
          !thread.probe.is_runnable()) {
        thread.turns_at_last_look -= turns;  // So that it is not asked again.
      } else {
        is_any_busy = true;
      }
    });
    if (!is_any_busy || waited >= patience_with_turns) return;
    std::this_thread::sleep_for(pause_between_looks);
  }
}

void before_library_goes() noexcept {
  if (has_process_state()) runtime().on_library_unloading();
}

}  // namespace galpi::detail
