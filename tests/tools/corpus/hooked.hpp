// A task whose promise has callable objects for its hooks, and which only a coroutine may return.
#pragma once

#include "prelude.hpp"

struct [[clang::coro_return_type]] Hooked {
  struct promise_type {
    struct Final : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        return self.promise().caller;
      }
    };
    struct Keep {
      void operator()(int value) { std::printf("keep %d\n", result = value); }
      int result = 0;
    };
    Hooked get_return_object() { return Hooked(Handle::from_promise(*this)); }
    void unhandled_exception() { say("unhandled"); }

    static constexpr auto initial_suspend = [] { return std::suspend_always(); };
    Final (*final_suspend)() noexcept = []() noexcept { return Final(); };
    static constexpr auto yield_value = [](const Obj& value) { return Pause<int>(value.get()); };
    Keep return_value;
    std::coroutine_handle<> caller = std::noop_coroutine();
  };
  using Handle = std::coroutine_handle<promise_type>;

  explicit Hooked(Handle coroutine) : handle(coroutine) {}
  Hooked(const Hooked&) = delete;
  ~Hooked() { handle.destroy(); }
  bool await_ready() const { return false; }
  Handle await_suspend(std::coroutine_handle<> caller) const {
    handle.promise().caller = caller;
    return handle;
  }
  int await_resume() const { return handle.promise().return_value.result; }

  Handle handle;
};
