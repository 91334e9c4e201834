#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include <galpi/core/waiter.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/spin_lock.hpp>
#include <galpi/support/intrusive_list.hpp>

namespace galpi::detail {

/// An element of a hot flow. It never changes, so it is copied, compared and destroyed outside any
/// lock, and for as long as it is held its address tells it from every other.
using HotValue = std::shared_ptr<const void>;

/// Makes the elements of one flow, with the code of the library that has made the flow. So a
/// plug-in that gives it a value leaves nothing of its own behind.
template <class T>
class HotValueMaker {
 public:
  [[nodiscard]] static HotValue make(T&& value) {
    return std::make_shared<const T>(std::move(value));
  }
  HotValue operator()(T&& value) const { return make_(std::move(value)); }

 private:
  HotValue (*make_)(T&&) = make;
};

/// A waiter in a hot flow's list.
class HotWaiter : public Waiter, public ListLink<HotWaiter> {
 protected:
  HotWaiter() = default;
  HotWaiter(HotWaiter&&) = default;
  ~HotWaiter() = default;
};

/// Waiters that are claimed under a lock and committed after it: declare this before the lock.
class GALPI_API WakeList {
 public:
  WakeList() = default;
  ~WakeList();

  /// `waiter` must be in no list. Returns false if cancellation has claimed it first.
  bool add(HotWaiter& waiter) noexcept;
  void add_all(IntrusiveList<HotWaiter>& waiters) noexcept;

 private:
  IntrusiveList<HotWaiter> claimed_;
};

/// The value of a state flow, and those who wait for it to change.
class GALPI_API StateCell {
 public:
  class Change;

  explicit StateCell(HotValue initial) noexcept : value_(std::move(initial)) {}

  [[nodiscard]] HotValue load() const noexcept;

  /// Returns false, and does nothing, unless the value is still `expected`.
  bool replace(const HotValue& expected, const HotValue& wanted) noexcept;

 private:
  mutable SpinLock lock_;
  HotValue value_;
  IntrusiveList<HotWaiter> waiters_;
};

/// Suspends until the cell's value is another than `seen`. It checks even if it need not wait.
class [[nodiscard]] GALPI_API StateCell::Change final : private HotWaiter {
 public:
  Change(StateCell& cell, const HotValue& seen) noexcept : cell_(cell), seen_(seen.get()) {}

  bool suspend(Caller caller) noexcept;
  static void resume() noexcept {}

 private:
  void on_cancel() noexcept override;
  [[nodiscard]] std::string describe() const override;

  StateCell& cell_;
  const void* seen_;
};

/// The value of a cell that counts subscribers. Its address is also that of `present`, so the same
/// cell serves as a state flow of that number.
struct SubscriberCount {
  std::size_t present = 0;
  std::uint64_t arrivals = 0;
};

[[nodiscard]] GALPI_API std::shared_ptr<StateCell> make_subscriber_count();

/// Counts as a subscriber in `subscriber_count`, unless that is null, for as long as it lives.
class GALPI_API CountedSubscriber {
 public:
  explicit CountedSubscriber(StateCell* subscriber_count);
  CountedSubscriber(const CountedSubscriber&) = delete;
  CountedSubscriber& operator=(const CountedSubscriber&) = delete;
  ~CountedSubscriber();

 private:
  StateCell* subscriber_count_;
  std::shared_ptr<SubscriberCount> after_leaving_;  // Made early, since leaving must not fail.
};

}  // namespace galpi::detail
