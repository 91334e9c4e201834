#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include <galpi/flow/detail/hot_waiter.hpp>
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
  Change(StateCell& cell, const HotValue& seen, std::size_t rank) noexcept
      : HotWaiter(rank), cell_(cell), seen_(seen.get()) {}

  bool suspend(Caller caller) noexcept;
  static void resume() noexcept {}

 private:
  void on_cancel() noexcept override;
  [[nodiscard]] std::string describe() const override;

  StateCell& cell_;
  const void* seen_;
};

}  // namespace galpi::detail
