#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <source_location>
#include <string>
#include <utility>

#include <galpi/core/refused_uses.hpp>
#include <galpi/core/task.hpp>
#include <galpi/core/waiter.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/sync/detail/await_check.hpp>
#include <galpi/sync/detail/guard_note.hpp>
#include <galpi/sync/detail/wait_queue.hpp>

namespace galpi {

class Mutex;
class Semaphore;
class SharedMutex;

namespace detail {
class ReleasedLock;
}

/// One or several of a Semaphore's permits, or the lock of a Mutex or SharedMutex, given back when
/// this is destroyed. It may be moved to another coroutine or thread.
class [[nodiscard("it is released at once unless a variable keeps it")]] Permit {
 public:
  /// Holds nothing.
  Permit() = default;
  Permit(Permit&& other) noexcept;
  Permit& operator=(Permit other) noexcept;
  ~Permit() { release(); }

  explicit operator bool() const noexcept { return source_ != nullptr; }

  /// Gives it back now, straight to the first waiter if there is one.
  void release() noexcept;

  /// Lets go of a Semaphore's permits, which stay taken until Semaphore::release().
  ///
  /// Throws: Misuse for the lock of a Mutex or SharedMutex, which nothing could then unlock.
  void detach();

 private:
  friend Semaphore;
  friend detail::ReleasedLock;

  Permit(Semaphore& source, std::size_t count) noexcept;

  Semaphore* source_ = nullptr;
  std::size_t count_ = 0;
  std::unique_ptr<detail::GuardNote> note_;
};

/// Limits how many coroutines do something at once. It is fair: waiters are served in order of
/// arrival, and nobody can get in ahead of them.
///
/// Threading: every member is callable from any thread.
/// Lifetime: it must outlive its Permits and waiters. If it does not, it says so and aborts.
class GALPI_API Semaphore {
  class [[nodiscard("nothing happens without co_await")]] GALPI_WARN_UNUSED Acquire final
      : private detail::QueuedWaiter,
        public detail::NotYetAValue<Permit> {
   public:
    Acquire(Semaphore& semaphore, std::size_t count, std::source_location where) noexcept
        : semaphore_(semaphore), count_(count), check_(where) {}

    bool suspend(Caller caller) noexcept;
    Permit resume() noexcept { return {semaphore_, count_}; }

   private:
    friend Semaphore;

    void on_cancel() noexcept override;
    void on_lost() noexcept override { semaphore_.give_back(count_); }
    [[nodiscard]] const void* holder() const noexcept override;
    [[nodiscard]] std::string describe() const override;

    Semaphore& semaphore_;
    std::size_t count_;
    const void* caller_id_ = nullptr;
    detail::AwaitCheck check_;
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
    return Acquire(*this, 1, where);
  }

  /// The same for `count` permits, which one Permit holds. They are taken all at once, and later
  /// requests wait behind this one even if they are small enough. A count of 0 never waits.
  ///
  /// Cancellation: as acquire(). The requests that only this one held up go on.
  /// Throws: Misuse if `count` is more than the semaphore has in all.
  [[nodiscard]] auto acquire(std::size_t count,
                             std::source_location where = std::source_location::current()) {
    require_possible(count);
    return Acquire(*this, count, where);
  }

  /// A Permit that holds nothing if acquire() would wait.
  [[nodiscard]] Permit try_acquire() noexcept { return try_take(1); }

  /// The same for `count` permits.
  ///
  /// Throws: as acquire(count).
  [[nodiscard]] Permit try_acquire(std::size_t count);

  /// Gives back a permit that no Permit holds: one that began as taken, or has been detached. It
  /// goes straight to the first waiter if there is one.
  ///
  /// Throws: Misuse if there is no such permit.
  void release();

  /// The same for `count` permits.
  ///
  /// Throws: Misuse if there are fewer such permits, and then gives none back.
  void release(std::size_t count);

  [[nodiscard]] std::size_t available_permits() const noexcept;

 private:
  friend Mutex;
  friend Permit;
  friend SharedMutex;
  friend detail::ReleasedLock;

  enum class Kind : std::uint8_t { semaphore, mutex, shared_mutex };

  Semaphore(Kind kind, std::size_t permits) noexcept
      : kind_(kind), permits_(permits), available_(permits) {}

  void require_possible(std::size_t count) const;
  [[nodiscard]] Permit try_take(std::size_t count) noexcept;
  void detach(std::size_t count);
  void give_back(std::size_t count) noexcept;
  void give_back_noted(Permit& guard) noexcept;
  Task<> take_after_yield(std::size_t count);

  // A guard is taken to be with the coroutine that has made it, or has moved it last.
  [[nodiscard]] bool is_reader(std::size_t count) const noexcept {
    return kind_ == Kind::shared_mutex && count == 1;
  }
  void list_reader(Permit& guard) noexcept;
  void note_move(const Permit& guard) noexcept;
  void note_assignment(const Permit& guard) noexcept;
  void set_holder(const Permit& guard, const void* holder) noexcept;
  [[nodiscard]] const void* holder_of(const Permit& guard) const noexcept;

  // These four are called under the lock of waiters_.
  [[nodiscard]] bool can_take(std::size_t count) const noexcept;
  void take(std::size_t count, const void* taker) noexcept;
  void end_readers_loans() noexcept;
  void unlock_and_admit() noexcept;

  detail::WaitQueue waiters_;
  const Kind kind_ = Kind::semaphore;
  bool has_lent_readers_ = false;
  const std::size_t permits_;
  std::size_t available_;
  std::size_t detached_ = 0;                  // Taken, but held by no Permit.
  std::atomic<const void*> holder_{nullptr};  // Of the last guard that had all the permits.
  detail::IntrusiveList<detail::GuardNote> readers_;
  std::unique_ptr<Semaphore> on_loan_;  // See ReleasedLock.
};

inline Permit::Permit(Semaphore& source, std::size_t count) noexcept
    : source_(&source), count_(count) {
  if (source.is_reader(count)) source.list_reader(*this);
}

inline Permit::Permit(Permit&& other) noexcept
    : source_(std::exchange(other.source_, nullptr)),
      count_(other.count_),
      note_(std::move(other.note_)) {
  if (source_) source_->note_move(*this);
}

inline Permit& Permit::operator=(Permit other) noexcept {
  std::swap(source_, other.source_);
  std::swap(count_, other.count_);
  std::swap(note_, other.note_);
  if (source_) source_->note_assignment(*this);
  return *this;
}

inline void Permit::release() noexcept {
  if (note_) return source_->give_back_noted(*this);
  if (source_) std::exchange(source_, nullptr)->give_back(count_);
}

inline void Permit::detach() {
  if (source_) source_->detach(count_);
  source_ = nullptr;
  note_.reset();
}

}  // namespace galpi
