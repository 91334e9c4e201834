#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <utility>

#include <galpi/flow/detail/state_cell.hpp>
#include <galpi/flow/flow.hpp>
#include <galpi/job/cancellation.hpp>
#include <galpi/support/copyable.hpp>

namespace galpi {

namespace detail {

template <class T>
const T& hot_cast(const HotValue& value) noexcept {
  return *static_cast<const T*>(value.get());
}

template <class T>
class StateSource : public FlowOf<T> {
  static_assert(is_copyable<T>() && std::equality_comparable<T>,
                "galpi: a state flow needs a value that can be copied, and compared with ==");

 public:
  StateSource(std::shared_ptr<StateCell> cell, std::shared_ptr<StateCell> subscriber_count) noexcept
      : cell_(std::move(cell)), subscriber_count_(std::move(subscriber_count)) {}

  // Moving copies, so that no handle is ever empty.
  StateSource(const StateSource&) = default;
  StateSource& operator=(const StateSource&) = default;

  template <class S>
  Task<> feed(S sink) const {
    const CountedSubscriber subscriber(subscriber_count_.get());
    co_await ensure_active();
    for (HotValue seen;;) {
      const HotValue before = std::exchange(seen, cell_->load());
      if (!before || !(hot_cast<T>(before) == hot_cast<T>(seen))) {
        if (Task<> rest = sink.push(static_cast<T>(hot_cast<T>(seen))); rest.valid()) co_await rest;
      }
      co_await StateCell::Change(*cell_, seen);
    }
  }

  friend const std::shared_ptr<StateCell>& subscriber_count_of(const StateSource& flow) noexcept {
    return flow.subscriber_count_;
  }

 protected:
  [[nodiscard]] StateCell& cell() const noexcept { return *cell_; }

 private:
  std::shared_ptr<StateCell> cell_;
  std::shared_ptr<StateCell> subscriber_count_;
};

}  // namespace detail

/// A hot flow that always has a value: a copyable, read-only handle. A subscriber gets the current
/// value, and then, whenever it is free, the current value if that differs from the last it got. So
/// a slow one skips values, but never misses the last. It never completes.
///
/// Threading: every member is callable from any thread.
template <class T>
class StateFlow : public detail::StateSource<T> {
 public:
  using detail::StateSource<T>::StateSource;

  [[nodiscard]] T value() const { return detail::hot_cast<T>(this->cell().load()); }
};

/// A StateFlow that can be set. Setting never waits, and a value equal to the current one is
/// ignored. Copies share the state.
///
/// Threading: every member is callable from any thread. Subscribers go on through their own
///   dispatchers.
template <class T>
class MutableStateFlow : public StateFlow<T> {
 public:
  explicit MutableStateFlow(T initial)
      : StateFlow<T>(
            std::make_shared<detail::StateCell>(detail::HotValueMaker<T>::make(std::move(initial))),
            detail::make_subscriber_count()) {}

  void set(T value) const {
    const detail::HotValue wanted = hold(std::move(value));
    while (!try_replace(this->cell().load(), wanted)) {
    }
  }

  /// Sets `wanted` if the value equals `expected`, atomically, and says whether it did.
  bool compare_and_set(const T& expected, T wanted) const {
    const detail::HotValue held = hold(std::move(wanted));
    for (;;) {
      const detail::HotValue current = this->cell().load();
      if (!(detail::hot_cast<T>(current) == expected)) return false;
      if (try_replace(current, held)) return true;
    }
  }

  /// Sets `change(value)`, atomically. If another thread gets in between, it calls `change` again,
  /// so that should have no other effect. It holds no lock meanwhile.
  template <class F>
  void update(F change) const {
    static_assert(
        std::is_invocable_r_v<T, F&, const T&>,
        "galpi: MutableStateFlow::update needs a plain callable (const T&) that gives a T");
    for (;;) {
      const detail::HotValue current = this->cell().load();
      if (try_replace(current, hold(std::invoke(change, detail::hot_cast<T>(current))))) return;
    }
  }

  [[nodiscard]] StateFlow<T> as_state_flow() const { return *this; }

  /// How many are collecting this flow.
  [[nodiscard]] StateFlow<std::size_t> subscription_count() const {
    return {subscriber_count_of(*this), nullptr};
  }

 private:
  [[nodiscard]] detail::HotValue hold(T value) const { return make_value_(std::move(value)); }

  bool try_replace(const detail::HotValue& current, const detail::HotValue& wanted) const {
    return detail::hot_cast<T>(current) == detail::hot_cast<T>(wanted) ||
           this->cell().replace(current, wanted);
  }

  detail::HotValueMaker<T> make_value_;
};

}  // namespace galpi
