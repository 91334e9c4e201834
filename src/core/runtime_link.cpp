// What core/ passes on to the runtime.

#include "runtime_link.hpp"

#include <utility>

#include <galpi/core/detail/thread_state.hpp>
#include <galpi/core/errors.hpp>

namespace galpi {
namespace detail {

constinit std::atomic<std::uint8_t> active_observers{0};
constinit thread_local std::chrono::nanoseconds timer_lateness{};

void set_observer(Observer observer, bool is_active) noexcept {
  const auto bit = static_cast<std::uint8_t>(observer);
  if (is_active) {
    active_observers |= bit;
  } else {
    active_observers &= static_cast<std::uint8_t>(~bit);
  }
}

void observe_dispatch(Coroutine& coroutine) noexcept { runtime().observe_dispatch(coroutine); }

StandardDispatchers& StandardDispatchers::current() noexcept {
  StandardDispatchers* const own = this_thread_state().dispatchers;
  return own ? *own : runtime();
}

StandardDispatchers* StandardDispatchers::exchange_current(
    StandardDispatchers* dispatchers) noexcept {
  return std::exchange(this_thread_state().dispatchers, dispatchers);
}

ThreadHost& ThreadHost::current() noexcept { return runtime(); }

void throw_threads_lost() {
  throw Misuse(
      "this process was forked while galpi's threads had coroutines running, queued or in a delay, "
      "and a child has none of those threads. Fork before that work begins or after it has ended, "
      "or call exec in the child");
}

}  // namespace detail

Dispatcher dispatchers::cpu() { return detail::StandardDispatchers::current().cpu(); }

Dispatcher dispatchers::io() { return detail::StandardDispatchers::current().io(); }

Dispatcher dispatchers::main() { return detail::StandardDispatchers::current().main(); }

TimerQueue& Executor::timers() { return detail::runtime().shared_timers(); }

}  // namespace galpi
