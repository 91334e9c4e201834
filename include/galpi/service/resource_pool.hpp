#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

#include <galpi/core/duration.hpp>
#include <galpi/job/body.hpp>
#include <galpi/job/returnable.hpp>
#include <galpi/service/detail/pool_core.hpp>

namespace galpi {

/// How many resources a ResourcePool has, and for how long.
struct PoolLimits {
  /// The most that exist at once, counting those that are being made. At least 1.
  std::size_t capacity = 0;
  /// One that was made this long ago is retired, though never while it is lent.
  Duration max_age = Duration::forever();
  /// One that has not been lent for this long is retired.
  Duration max_idle = Duration::forever();
};

/// A ResourcePool at one moment.
struct PoolStatus {
  std::size_t idle = 0;
  std::size_t in_use = 0;   ///< Lent, or being made, checked or retired.
  std::size_t waiting = 0;  ///< Callers that found all of them in use.

  bool operator==(const PoolStatus&) const = default;
};

template <class T>
class ResourcePool;

/// A resource that is borrowed from a ResourcePool, and goes back when this is destroyed.
///
/// After an error or a cancellation the resource may be halfway through something, so the pool
/// retires it and frees its place. That holds if one destroys the lease, and if one interrupts a
/// coroutine that has dereferenced it; see InterruptionWatch. keep() and release() prevent that.
///
/// Lifetime: it may be moved to another coroutine or thread, and may outlive the pool.
template <class T>
class [[nodiscard("it goes back at once unless a variable keeps it")]] Lease {
 public:
  /// Holds nothing.
  Lease() = default;
  Lease(Lease&&) noexcept = default;
  Lease& operator=(Lease&& other) noexcept {
    Lease old(std::move(other));
    std::swap(slot_, old.slot_);
    std::swap(is_kept_, old.is_kept_);
    return *this;
  }
  ~Lease() {
    if (*this && (is_kept_ || !slot_.was_interrupted())) release();
  }

  explicit operator bool() const noexcept { return !slot_.is_empty(); }

  /// Throws: Misuse if it holds nothing.
  T& operator*() const& { return static_cast<detail::PoolEntryOf<T>&>(slot_.use()).resource; }
  T* operator->() const { return std::addressof(**this); }

  /// Refused, since in `auto& resource = *co_await pool.acquire();` it would go back at once.
  GALPI_UNAVAILABLE(
      "galpi: this Lease is a temporary, which gives its resource back at the end of the "
      "statement. Keep it in a variable: `auto lease = co_await pool.acquire();`")
  T& operator*() const&&;

  /// Gives the resource back now, as fit for the next borrower.
  void release() noexcept { slot_.put_back(); }

  /// Destroys the resource now, and frees its place: for one that is broken.
  void discard() noexcept { slot_.retire(); }

  /// Says that the resource stays fit even after an error or a cancellation.
  void keep() noexcept { is_kept_ = true; }

 private:
  friend ResourcePool<T>;

  explicit Lease(detail::PoolSlot slot) noexcept : slot_(std::move(slot)) {}

  detail::PoolSlot slot_;
  bool is_kept_ = false;
};

/// Lends a bounded number of resources, such as connections, and makes them when they are needed.
/// T need only be movable. To retire a resource is to destroy it. It is fair: waiters are served in
/// order of arrival, and nobody can get in ahead of them. Only under overload, once borrowers have
/// begun to time out, does a waiter that has used half of its time give way to the newest.
///
/// With a max_age or max_idle, a coroutine on a borrower's dispatcher retires idle resources when
/// their time comes. It lasts until the pool is empty or closed.
///
/// Threading: every member is callable from any thread. `make` and `check` run in the borrowers'
///   coroutines, so several may run at once.
/// Lifetime: destroying it closes it. Leases and waiters may outlive it.
template <class T>
class ResourcePool {
  using Entry = detail::PoolEntryOf<T>;

  struct Borrowing {
    explicit Borrowing(Task<detail::PoolSlot> slot) noexcept : pending(std::move(slot)) {}

    Task<Lease<T>> run() { co_return Lease<T>(co_await std::move(pending)); }
    static void give_back(Lease<T>&& lease) noexcept { lease.release(); }

    Task<detail::PoolSlot> pending;
  };

 public:
  /// `make()` gives a T, and may suspend.
  ///
  /// Throws: Misuse if the capacity is 0 or negative.
  template <std::invocable Make>
  ResourcePool(const PoolLimits& limits, Make make) : owner_(limits, maker(std::move(make)), {}) {}

  /// The same, and `check(T&)` is asked each time before a resource is lent again. It may suspend.
  /// If it gives false or throws, the resource is retired, and the borrower gets another.
  template <std::invocable Make, std::invocable<T&> Check>
  ResourcePool(const PoolLimits& limits, Make make, Check check)
      : owner_(limits, maker(std::move(make)), checker(std::move(check))) {}

  /// Gives a Lease of the resource that came back last, or of a new one. It suspends while all are
  /// in use. The result is a ReturnableOperation that converts to a Task.
  ///
  /// Cancellation: checks first, and is cancellable and prompt. It also cancels `make`, or `check`,
  ///   whose resource is then retired. No place in the pool is lost.
  /// Throws: what `make` throws, with any error of a `check` before it in suppressed_errors();
  ///   Abandoned if the pool is closed.
  [[nodiscard]] auto acquire() { return ReturnableTask<Borrowing>(Borrowing(owner_.borrow())); }

  /// Retires the idle resources now, and the others as they come back. Those who wait, or come
  /// later, get Abandoned.
  void close() noexcept { owner_.close(); }

  [[nodiscard]] PoolStatus status() const noexcept { return owner_.status(); }

 private:
  template <class Make>
  static detail::PoolOwner::Make maker(Make make) {
    static_assert(std::convertible_to<CallResult<Make>, T>,
                  "galpi: the function that makes a ResourcePool<T>'s resources must give a T");
    return [make = std::move(make)]() mutable -> Task<std::unique_ptr<detail::PoolEntry>> {
      T made = co_await invoke_as_task(make);
      co_return std::make_unique<Entry>(std::move(made));
    };
  }

  template <class Check>
  static detail::PoolOwner::Check checker(Check check) {
    return [check = std::move(check)](detail::PoolEntry& entry) mutable -> Task<bool> {
      T& resource = static_cast<Entry&>(entry).resource;
      if constexpr (std::is_void_v<CallResult<Check, T&>>) {
        co_await invoke_as_task(check, resource);
        co_return true;
      } else {
        co_return static_cast<bool>(co_await invoke_as_task(check, resource));
      }
    };
  }

  detail::PoolOwner owner_;
};

}  // namespace galpi
