#pragma once

#include <coroutine>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include <galpi/core/waiter.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

template <class Awaitable>
decltype(auto) awaiter_of(Awaitable&& awaitable) {
  if constexpr (requires { std::forward<Awaitable>(awaitable).operator co_await(); }) {
    return std::forward<Awaitable>(awaitable).operator co_await();
  } else if constexpr (requires { operator co_await(std::forward<Awaitable>(awaitable)); }) {
    return operator co_await(std::forward<Awaitable>(awaitable));
  } else {
    return std::forward<Awaitable>(awaitable);
  }
}

template <class Awaitable>
using AwaiterOf = decltype(awaiter_of(std::declval<Awaitable>()));

template <class Awaitable>
concept ForeignAwaitable = requires(AwaiterOf<Awaitable>& awaiter, std::coroutine_handle<> handle) {
  awaiter.await_ready();
  awaiter.await_suspend(handle);
  awaiter.await_resume();
};

/// Hands foreign code a stand-in coroutine. Resuming the stand-in commits this waiter, so the real
/// caller comes back on its own dispatcher.
class GALPI_API ForeignWaiter : public Waiter {
 public:
  [[nodiscard]] std::string describe() const override { return "a foreign awaitable"; }
  [[nodiscard]] bool is_external() const noexcept override { return true; }

  /// The stand-in is gone, having been resumed or only destroyed.
  void on_stand_in_end(bool resumed) noexcept;

 protected:
  ~ForeignWaiter() = default;

  [[nodiscard]] std::coroutine_handle<> make_stand_in(Caller caller);
  static void discard_stand_in(std::coroutine_handle<> stand_in) noexcept;
  void throw_if_abandoned() const;

 private:
  bool abandoned_ = false;
};

/// A standard awaitable as an Operation. It refers to the awaitable, which must outlive it.
template <class Awaitable>
class ForeignWait final : private ForeignWaiter {
  using Value = decltype(std::declval<AwaiterOf<Awaitable>&>().await_resume());
  static constexpr bool has_movable_value =
      std::is_object_v<Value> && std::is_move_constructible_v<Value>;

 public:
  explicit ForeignWait(Awaitable&& awaitable)
      : awaiter_(awaiter_of(std::forward<Awaitable>(awaitable))) {}

  bool suspend(Caller caller) {
    if (awaiter_.await_ready()) return carry_on(caller);
    const std::coroutine_handle<> stand_in = make_stand_in(caller);
    std::coroutine_handle<> next;
    try {
      next = hand_over(stand_in);
    } catch (...) {
      discard_stand_in(stand_in);
      throw;
    }
    if (next) next.resume();
    return wait(WaitMode::uninterruptible);
  }

  Value resume() {
    throw_if_abandoned();
    if constexpr (has_movable_value) {
      if (taken_) return std::move(*taken_);
    } else if constexpr (std::is_void_v<Value>) {
      if (taken_) return;
    }
    return awaiter_.await_resume();
  }

 private:
  // An awaiter may count on nothing running between await_ready() and await_resume(), so the caller
  // gives way only with the value in hand. It never unwinds there, since it cannot give that back.
  bool carry_on(Caller caller) {
    if constexpr (has_movable_value || std::is_void_v<Value>) {
      if (!caller.spend_budget()) return false;
      if constexpr (has_movable_value) {
        taken_.emplace(awaiter_.await_resume());
      } else {
        awaiter_.await_resume();
        taken_.emplace();
      }
      frame_of(caller).coroutine().give_way(nullptr);
      return true;
    } else {
      return false;
    }
  }

  // Brings the three forms of await_suspend to one: the coroutine to resume now, if any.
  std::coroutine_handle<> hand_over(std::coroutine_handle<> stand_in) {
    using Answer = decltype(awaiter_.await_suspend(stand_in));
    if constexpr (std::is_void_v<Answer>) {
      awaiter_.await_suspend(stand_in);
      return nullptr;
    } else if constexpr (std::is_same_v<Answer, bool>) {
      return awaiter_.await_suspend(stand_in) ? nullptr : stand_in;
    } else {
      return awaiter_.await_suspend(stand_in);
    }
  }

  AwaiterOf<Awaitable> awaiter_;
  std::optional<std::conditional_t<has_movable_value, std::remove_cv_t<Value>, bool>> taken_;
};

}  // namespace galpi::detail
