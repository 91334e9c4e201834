// Coroutine types for the programs that the tests of `galpi explain --run` watch.
#pragma once

#include <coroutine>
#include <cstdio>
#include <utility>

inline std::coroutine_handle<> parked;

inline void unpark() { std::exchange(parked, {}).resume(); }

struct Park : std::suspend_always {
  void await_suspend(std::coroutine_handle<> coroutine) const { parked = coroutine; }
};

struct Decline : std::suspend_always {
  bool await_suspend(std::coroutine_handle<>) const { return false; }
};

// Starts at once, and frees itself.
struct Eager {
  struct promise_type {
    Eager get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};

// Starts when it is awaited, and hands back over to its caller.
struct Lazy : std::suspend_always {
  struct promise_type : Eager::promise_type {
    struct Back : std::suspend_always {
      auto await_suspend(std::coroutine_handle<promise_type> self) const noexcept {
        return self.promise().caller;
      }
    };
    Lazy get_return_object() {
      return {{}, std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_always initial_suspend() { return {}; }
    Back final_suspend() noexcept { return {}; }

    std::coroutine_handle<> caller = std::noop_coroutine();
  };

  ~Lazy() { handle.destroy(); }
  auto await_suspend(std::coroutine_handle<> caller) const {
    handle.promise().caller = caller;
    return handle;
  }

  std::coroutine_handle<promise_type> handle;
};
