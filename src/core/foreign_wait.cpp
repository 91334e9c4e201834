#include <galpi/core/detail/foreign_wait.hpp>

#include <exception>

#include <galpi/core/errors.hpp>

namespace galpi::detail {
namespace {

struct StandIn {
  struct promise_type : PooledFrame {
    ~promise_type() {
      if (waiter) waiter->on_stand_in_end(resumed);
    }

    StandIn get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    static std::suspend_always initial_suspend() noexcept { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() noexcept { resumed = true; }
    static void unhandled_exception() noexcept { std::terminate(); }

    ForeignWaiter* waiter = nullptr;
    bool resumed = false;
  };

  std::coroutine_handle<promise_type> frame;
};

StandIn stand_in_body() { co_return; }

}  // namespace

std::coroutine_handle<> ForeignWaiter::make_stand_in(Caller caller) {
  const auto frame = stand_in_body().frame;
  frame.promise().waiter = this;
  bind(caller);
  return frame;
}

void ForeignWaiter::discard_stand_in(std::coroutine_handle<> stand_in) noexcept {
  std::coroutine_handle<StandIn::promise_type>::from_address(stand_in.address()).promise().waiter =
      nullptr;
  stand_in.destroy();
}

void ForeignWaiter::on_stand_in_end(bool resumed) noexcept {
  abandoned_ = !resumed;
  if (claim()) commit(Resumption::unchecked);
}

void ForeignWaiter::throw_if_abandoned() const {
  if (abandoned_)
    throw_abandoned("a foreign awaitable destroyed its coroutine without resuming it");
}

}  // namespace galpi::detail
