#pragma once

#include <atomic>
#include <cstddef>
#include <source_location>
#include <string>
#include <utility>

#include <galpi/core/task.hpp>
#include <galpi/core/waiter.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/spin_lock.hpp>
#include <galpi/support/intrusive_list.hpp>

namespace galpi {

class Mutex;
class Semaphore;

/// One of a Semaphore's permits, or the lock of a Mutex, given back when this is destroyed. It may
/// be moved to another coroutine or thread.
class [[nodiscard("it is released at once unless a variable keeps it")]] Permit {
 public:
  /// Holds nothing.
  Permit() = default;
  Permit(Permit&& other) noexcept : source_(std::exchange(other.source_, nullptr)) {}
  Permit& operator=(Permit other) noexcept {
    std::swap(source_, other.source_);
    return *this;
  }
  ~Permit() { release(); }

  explicit operator bool() const noexcept { return source_ != nullptr; }

  /// Gives it back now, straight to the first waiter if there is one.
  void release() noexcept;

  /// Lets go of a Semaphore's permit, which stays taken until Semaphore::release().
  ///
  /// Throws: Misuse for the lock of a Mutex, which nothing could then unlock.
  void detach();

 private:
  friend Semaphore;

  explicit Permit(Semaphore& source) noexcept : source_(&source) {}

  Semaphore* source_ = nullptr;
};

/// Limits how many coroutines do something at once. It is fair: waiters are served in order of
/// arrival, and nobody can get in ahead of them.
///
/// Threading: every member is callable from any thread.
/// Lifetime: it must outlive its Permits and waiters. If it does not, it says so and aborts.
class GALPI_API Semaphore {
  // `auto guard = mutex.lock();` runs on without the lock. warn_unused finds that under -Wall, and
  // the destructor otherwise.
  class [[nodiscard("nothing happens without co_await")]] GALPI_WARN_UNUSED Acquire final
      : private Waiter,
        public detail::ListLink<Acquire> {
   public:
    Acquire(Semaphore& semaphore, std::source_location where) noexcept
        : semaphore_(semaphore), unused_since_(where) {}
    // Neither is watched afterwards, since a builder may be cancelled before it awaits its body.
    Acquire(Acquire&& other) noexcept : semaphore_(other.semaphore_) { other.unused_since_ = {}; }
    ~Acquire() {
      if (unused_since_.line() != 0) [[unlikely]] {
        report_unused();
      }
    }

    bool suspend(Caller caller) noexcept;
    Permit resume() noexcept { return Permit(semaphore_); }

   private:
    friend Semaphore;

    void report_unused() const noexcept;

    void on_cancel() noexcept override;
    void on_lost() noexcept override { semaphore_.give_back(); }
    [[nodiscard]] const void* holder() const noexcept override;
    [[nodiscard]] std::string describe() const override;

    Semaphore& semaphore_;
    const void* caller_id_ = nullptr;
    std::source_location unused_since_;  // Line 0 once it has been awaited or moved.
  };

 public:
  /// Throws: Misuse if `permits` is 0.
  explicit Semaphore(std::size_t permits);
  /// `acquired` of the permits begin as taken, until release().
  ///
  /// Throws: Misuse if `permits` is 0 or negative, or `acquired` is not between 0 and `permits`.
  Semaphore(std::size_t permits, std::size_t acquired);
  Semaphore(const Semaphore&) = delete;
  Semaphore& operator=(const Semaphore&) = delete;
  ~Semaphore();

  /// Gives a Permit, suspending while none is free. A call that is neither awaited nor passed on is
  /// reported as an unhandled Misuse, unless an error or a cancellation unwinds it.
  ///
  /// Cancellation: cancellable and prompt; a permit that was already handed over passes on. A call
  ///   that need not suspend checks only if the budget is spent.
  [[nodiscard]] auto acquire(
      std::source_location where = std::source_location::current()) noexcept {
    return Acquire(*this, where);
  }

  /// A Permit that holds nothing if none is free.
  [[nodiscard]] Permit try_acquire() noexcept;

  /// Gives back a permit that no Permit holds: one that began as taken, or has been detached. It
  /// goes straight to the first waiter if there is one.
  ///
  /// Throws: Misuse if there is no such permit.
  void release();

  [[nodiscard]] std::size_t available_permits() const noexcept;

 private:
  friend Mutex;
  friend Permit;

  struct OfMutex {};

  explicit Semaphore(OfMutex /*tag*/) noexcept : is_of_mutex_(true), permits_(1), available_(1) {}

  void detach_one();
  void give_back() noexcept;
  Task<> take_after_yield();

  mutable detail::SpinLock lock_;
  const bool is_of_mutex_ = false;
  const std::size_t permits_;
  std::size_t available_;
  std::size_t detached_ = 0;  // Taken, but held by no Permit.
  detail::IntrusiveList<Acquire> waiters_;
  std::atomic<const void*> last_taker_{nullptr};
};

inline void Permit::release() noexcept {
  if (source_) std::exchange(source_, nullptr)->give_back();
}

inline void Permit::detach() {
  if (source_) source_->detach_one();
  source_ = nullptr;
}

}  // namespace galpi
