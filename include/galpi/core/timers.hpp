#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include <galpi/core/duration.hpp>
#include <galpi/core/held_lock.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

class TimerQueue;

namespace detail {
class VirtualLoop;
}

/// An entry in a TimerQueue. It lives in whatever waits, so a wait allocates nothing.
class GALPI_API Timer {
 public:
  /// What fire() does. galpi's timer threads leave a slow timer to another thread.
  enum class Firing : std::uint8_t {
    brief,  ///< It only resumes a coroutine of the executor whose timers() it is in.
    slow,   ///< It may run users' code, as cancelling a job does.
  };

  Timer() = default;
  Timer(Timer&& /*not_started*/) noexcept {}
  Timer& operator=(Timer&&) = delete;

  /// Enters `queue`, to fire once after `wait`. Returns false, and does not, if it is closed.
  /// The timer of a coroutine inside non_cancellable() outlasts a closing queue, unless time is
  /// virtual there: it moves to the shared timer thread.
  ///
  /// Threading: callable from any thread; fire() may run on another before this returns.
  [[nodiscard]] bool start(TimerQueue& queue, Duration wait);

  /// The same, for a timer that says what its fire() does. One that does not say is brief.
  [[nodiscard]] bool start(TimerQueue& queue, Duration wait, Firing firing);

  /// The same, to fire at `deadline` on the queue's clock.
  [[nodiscard]] bool start_at(TimerQueue& queue, Instant deadline, Firing firing = Firing::brief);

  /// Withdraws the timer if it has not fired. A timer that may be pending must be stopped before
  /// it is destroyed.
  ///
  /// Threading: callable from any thread.
  void stop() noexcept;

 protected:
  ~Timer() = default;

  /// The time has come or, if `closed`, never will, because the queue is closing.
  virtual void fire(HeldLock& lock, bool closed) noexcept = 0;

 private:
  friend TimerQueue;
  friend detail::VirtualLoop;
  static constexpr std::uint32_t not_queued = UINT32_MAX;

  std::atomic<TimerQueue*> queue_{nullptr};  // Changes under the locks of both queues.
  std::uint32_t creation_order_ : 29 = 0;    // It wraps round.
  std::uint32_t is_slow_ : 1 = 0;
  std::uint32_t outlasts_queue_ : 1 = 0;
  std::uint32_t is_background_ : 1 = 0;  // A test does not advance its clock for its sake.
  std::uint32_t position_ = not_queued;
};

/// A wait for something that takes real time even in a test, such as another program.
///
/// Threading: every member is called from any thread.
class GALPI_API OutsideWait {
 public:
  /// When what it waits for began, in real time.
  [[nodiscard]] virtual Instant began() const noexcept = 0;

  /// True if that has happened, so that the wake-up is on its way.
  [[nodiscard]] virtual bool is_ending() const noexcept = 0;

 protected:
  ~OutsideWait() = default;
};

/// A clock and its pending timers, which fire by deadline and then in order of creation. A loop
/// that keeps its own time derives from this, and sleeps until next_deadline().
///
/// Threading: every member is callable from any thread.
class GALPI_API TimerQueue {
 public:
  TimerQueue() = default;
  TimerQueue(const TimerQueue&) = delete;
  TimerQueue& operator=(const TimerQueue&) = delete;
  virtual ~TimerQueue() = default;

  [[nodiscard]] virtual Instant now() const noexcept;

  /// True if the clock moves only when it is told to, as by skip_to().
  [[nodiscard]] virtual bool is_virtual() const noexcept { return false; }
  virtual void skip_to(Instant /*time*/) {}

  /// Asks a virtual clock to give `wait` real time before it jumps, for as long as that lives.
  virtual void hold_back_for(const std::weak_ptr<const OutsideWait>& /*wait*/) {}

  /// The thread that does nothing but fire these timers, if there is one. Otherwise their
  /// executor's loop fires them, or a blocked thread that keeps that loop from running.
  [[nodiscard]] virtual std::optional<std::thread::id> own_thread() noexcept { return {}; }

  /// The earliest deadline, or Instant::max() if no timer is pending. From now on, a timer that is
  /// due before it calls on_earlier_deadline().
  [[nodiscard]] Instant next_deadline() noexcept;

  /// The same as a moment ago, without a lock and without asking for on_earlier_deadline().
  [[nodiscard]] Instant peek_deadline() const noexcept {
    return earliest_.load(std::memory_order_relaxed);
  }

  /// Fires the earliest timer if it is due at `time`, and says whether it did.
  bool fire_next(Instant time) noexcept;

  /// The same, but with Firing::brief it leaves a slow timer where it is.
  bool fire_next(Instant time, Timer::Firing at_most) noexcept;

  /// Refuses new timers, and fires the pending ones as closed, which cancels their coroutines.
  void close() noexcept;

 protected:
  /// Whoever sleeps until next_deadline() must wake and ask again. Called without a lock.
  virtual void on_earlier_deadline() = 0;

  /// Whether the earliest timer is due at `time`. With Firing::slow, it must also be a slow one.
  [[nodiscard]] bool is_due(Instant time, Timer::Firing at_least) noexcept;

  /// Nobody sleeps until next_deadline() any more, so the next timer calls on_earlier_deadline().
  void forget_server(bool is_forked_child) noexcept;

 private:
  friend Timer;
  friend detail::VirtualLoop;

  struct Entry {
    Instant deadline;
    Timer* timer;
  };

  static bool precedes(const Entry& left, const Entry& right) noexcept;
  [[nodiscard]] bool has_foreground_timer() noexcept;
  bool add(Timer& timer, Instant deadline);
  void insert(Timer& timer, Instant deadline);
  bool move_to_shared_queue(Timer& timer, Instant deadline) noexcept;
  void erase(std::size_t position) noexcept;
  void settle(std::size_t position, Entry entry) noexcept;

  detail::SpinLock lock_;
  bool closed_ = false;
  bool is_served_ = false;  // Somebody has asked for next_deadline().
  bool knows_background_ = false;
  std::uint32_t created_ = 0;
  std::size_t in_background_ = 0;
  Instant announced_ = Instant::max();
  std::atomic<Instant> earliest_{Instant::max()};
  std::vector<Entry> heap_;
};

}  // namespace galpi
