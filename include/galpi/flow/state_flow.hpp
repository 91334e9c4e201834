#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <utility>

#include <galpi/flow/detail/hot_source.hpp>
#include <galpi/flow/detail/state_cell.hpp>
#include <galpi/flow/detail/subscribers.hpp>
#include <galpi/flow/flow.hpp>
#include <galpi/job/cancellation.hpp>
#include <galpi/platform/refused.hpp>
#include <galpi/support/copyable.hpp>

namespace galpi {

namespace detail {

template <class T>
const T& hot_cast(const HotValue& value) noexcept {
  return *static_cast<const T*>(value.get());
}

/// A state flow of a cell's value. Without a cell, its value is the number of `subscribers`.
template <class T>
class StateSource : public HotSource<T> {
  static_assert(
      is_copyable<T>() && std::equality_comparable<T>,
      "galpi: a state flow needs a value that can be copied, and compared with ==. Give a "
      "struct `bool operator==(const T&) const = default;`, and hold what cannot be copied "
      "in a std::shared_ptr.");

  static constexpr bool can_be_count = std::same_as<T, std::size_t>;

 public:
  StateSource(std::shared_ptr<StateCell> cell, std::shared_ptr<Subscribers> subscribers) noexcept
      : cell_(std::move(cell)), subscribers_(std::move(subscribers)) {}

  // Moving copies, so that no handle is ever empty.
  StateSource(const StateSource&) = default;
  StateSource& operator=(const StateSource&) = default;

  template <class S>
  Task<> feed(S sink) const {
    if constexpr (can_be_count) {
      if (!cell_) return feed_counts(std::move(sink));
    }
    return feed_values(std::move(sink));
  }

  friend FlowKind kind_of(const StateSource& flow) noexcept {
    if (flow.has_greeting()) return FlowKind::plain;
    return flow.cell_ ? FlowKind::state : FlowKind::shared;
  }

 protected:
  [[nodiscard]] StateCell& cell() const noexcept { return *cell_; }
  [[nodiscard]] const std::shared_ptr<Subscribers>& subscribers() const noexcept {
    return subscribers_;
  }

  [[nodiscard]] T load() const {
    if constexpr (can_be_count) {
      if (!cell_) return subscribers_->count();
    }
    return hot_cast<T>(cell_->load());
  }

 private:
  template <class S>
  Task<> feed_values(S sink) const {
    const Subscription subscription(*subscribers_);
    if (this->has_greeting()) co_await this->greet(sink);
    co_await ensure_active();
    for (HotValue seen;;) {
      const HotValue before = std::exchange(seen, cell_->load());
      if (!before || !(hot_cast<T>(before) == hot_cast<T>(seen))) {
        if (Task<> rest = sink.push(static_cast<T>(hot_cast<T>(seen))); rest.valid()) co_await rest;
      }
      co_await StateCell::Change(*cell_, seen, subscription.rank());
    }
  }

  template <class S>
  Task<> feed_counts(S sink) const {
    ErasedSink<T, S> erased(std::move(sink));
    Task<> greeting;
    if (this->has_greeting()) greeting = this->greet(erased.erased());
    co_await subscribers_->feed_counts(erased.erased(), std::move(greeting));
  }

  std::shared_ptr<StateCell> cell_;
  std::shared_ptr<Subscribers> subscribers_;
};

template <class Value, class T>
concept NewState = !AnyFlow<Value> && std::convertible_to<Value, T>;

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

  [[nodiscard]] T value() const { return this->load(); }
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
            std::make_shared<detail::Subscribers>()) {}

  template <detail::NewState<T> Value>
  void operator=(Value&&) const GALPI_REFUSED("galpi: write `state.set(value)`.");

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
    replace_by(change);
  }

  /// update(), and gives the value that it has replaced.
  template <class F>
  T get_and_update(F change) const {
    return detail::hot_cast<T>(replace_by(change).first);
  }

  /// update(), and gives the value that it has set.
  template <class F>
  T update_and_get(F change) const {
    return detail::hot_cast<T>(replace_by(change).second);
  }

  [[nodiscard]] StateFlow<T> as_state_flow() const { return *this; }

  /// How many are collecting this flow. It is not conflated: a collector gets every change.
  [[nodiscard]] StateFlow<std::size_t> subscription_count() const {
    return {nullptr, this->subscribers()};
  }

 private:
  [[nodiscard]] detail::HotValue hold(T value) const { return make_value_(std::move(value)); }

  /// Gives the values before and after.
  template <class F>
  std::pair<detail::HotValue, detail::HotValue> replace_by(F& change) const {
    static_assert(
        std::is_invocable_r_v<T, F&, const T&>,
        "galpi: MutableStateFlow::update needs a plain callable (const T&) that gives a T");
    for (;;) {
      detail::HotValue current = this->cell().load();
      detail::HotValue wanted = hold(std::invoke(change, detail::hot_cast<T>(current)));
      if (try_replace(current, wanted)) return {std::move(current), std::move(wanted)};
    }
  }

  bool try_replace(const detail::HotValue& current, const detail::HotValue& wanted) const {
    return detail::hot_cast<T>(current) == detail::hot_cast<T>(wanted) ||
           this->cell().replace(current, wanted);
  }

  detail::HotValueMaker<T> make_value_;
};

}  // namespace galpi
