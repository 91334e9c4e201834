#pragma once

#include <chrono>
#include <memory>
#include <string>

#include <galpi/core/detail/observer.hpp>
#include <galpi/core/standard_dispatchers.hpp>
#include <galpi/core/thread_host.hpp>
#include <galpi/core/unhandled.hpp>

namespace galpi::detail {

/// What core/ and job/ ask of the runtime, which is of a later layer.
///
/// Threading: every member is callable from any thread.
class RuntimeLink : public StandardDispatchers, public ThreadHost {
 public:
  using Reporter = std::shared_ptr<const UnhandledErrorReporter>;

  /// Those of an executor that has none of its own.
  [[nodiscard]] virtual TimerQueue& shared_timers() noexcept = 0;
  [[nodiscard]] virtual TimerQueue& unconfined_timers() noexcept = 0;

  [[nodiscard]] virtual Reporter reporter() noexcept = 0;
  virtual Reporter exchange_reporter(Reporter reporter) noexcept = 0;

  /// The block depot has memory worth giving back.
  virtual void trim_later() noexcept = 0;

  /// A library that uses this copy of galpi is about to go.
  virtual void on_library_unloading() noexcept = 0;

  /// The calling thread has begun to use galpi.
  virtual void on_new_thread() noexcept = 0;
  /// The calling thread, which is one of the runtime's, is idle no longer.
  virtual void on_wake() noexcept = 0;
  /// It has taken many turns since.
  virtual void on_long_run() noexcept = 0;

  // While has_observers().
  virtual void observe_dispatch(Coroutine& coroutine) noexcept = 0;
  /// Calls run_turn(), unless the coroutine is set aside.
  virtual void observe_turn(Coroutine& coroutine) noexcept = 0;
  /// Calls run_turn(), for a blocked thread that has taken the turn.
  virtual void observe_taken_turn(Coroutine& coroutine) noexcept = 0;
  /// The calling code cancels it, or waits for it.
  virtual void observe_need(Coroutine& coroutine) noexcept = 0;
  /// The calling thread's outermost blocking wait has ended.
  virtual void observe_end_of_wait() noexcept = 0;

  /// dump_coroutines(), for a wait that has to say why it does not end.
  [[nodiscard]] virtual std::string dump() = 0;

  /// Whether this is the child of a fork that came while galpi's threads had work.
  [[nodiscard]] virtual bool has_lost_threads() const noexcept = 0;

 protected:
  ~RuntimeLink() = default;
};

/// Made on first use. This is the one symbol that a layer takes from a later one.
[[nodiscard]] RuntimeLink& runtime() noexcept;

/// Throws: the Misuse that explains has_lost_threads().
[[noreturn]] void throw_threads_lost();

/// While metrics are taken: how late the timer is that the calling thread fires. Whoever it wakes
/// has been ready for that long.
extern constinit thread_local std::chrono::nanoseconds timer_lateness;

inline void note_need(Coroutine& coroutine) noexcept {
  if (is_active(Observer::exit)) [[unlikely]] {
    runtime().observe_need(coroutine);
  }
}

}  // namespace galpi::detail
