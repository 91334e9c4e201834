#include <galpi/support/exit_gate.hpp>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <thread>
#include <utility>

namespace galpi::detail {
namespace {

using namespace std::chrono_literals;

// Work that blocks for longer is left running, as a detached thread would be.
constexpr auto patience = 100ms;
constexpr auto poll_period = 1ms;

// A thread counts itself awake and then reads `closed`; the exiting thread writes `closed` and then
// reads the count. Both are sequentially consistent, so one of them sees the other.
std::atomic<bool> closed{false};
std::atomic<int> awake{0};
std::atomic<int> holds{0};

constinit thread_local bool is_gated_thread = false;
constinit thread_local int own_holds = 0;

bool is_shut() noexcept { return closed && holds == 0; }

void wait_for_sleepers() noexcept {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (is_shut() && awake > 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(poll_period);
  }
}

void close_gate() noexcept {
  // exit() may have been called from a coroutine, and what lies beneath it never returns.
  if (std::exchange(is_gated_thread, false)) --awake;
  holds -= std::exchange(own_holds, 0);
  closed = true;
  wait_for_sleepers();
}

}  // namespace

void close_gate_at_exit() {
  [[maybe_unused]] static const int registered = std::atexit(close_gate);
}

GatedThread::GatedThread(bool is_gated) noexcept {
  is_gated_thread = is_gated;
  if (is_gated) ++awake;
}

GatedThread::~GatedThread() {
  if (is_gated_thread) --awake;
}

void GatedThread::pass() noexcept {
  while (is_shut() && is_gated_thread) [[unlikely]] {
    const GateSleep asleep;
    while (is_shut()) std::this_thread::sleep_for(poll_period);
  }
}

GateSleep::GateSleep() noexcept {
  if (is_gated_thread) --awake;
}

GateSleep::~GateSleep() {
  if (is_gated_thread) ++awake;
}

ExitHold::ExitHold() noexcept {
  if (is_gated_thread) return;
  ++own_holds;
  ++holds;
}

ExitHold::~ExitHold() {
  if (is_gated_thread) return;
  --own_holds;
  --holds;
  wait_for_sleepers();
}

}  // namespace galpi::detail
