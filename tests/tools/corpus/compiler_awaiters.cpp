#include "prelude.hpp"

// Each compiler sees an await_suspend of another type, and none of them suspends for long.
struct Skips : std::suspend_always {
#ifdef __clang__
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> self) { return self; }
#else
  bool await_suspend(std::coroutine_handle<>) { return false; }
#endif
};

struct Returns : std::suspend_always {
#ifdef __clang__
  bool await_suspend(std::coroutine_handle<>) { return false; }
#else
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> self) { return self; }
#endif
};

struct Eager {
  struct promise_type {
    Eager get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() { say("returned"); }
    void unhandled_exception() {}
  };
};

Task f() {
  co_await Skips();
  co_return co_await number(1);
}

Eager g() {
  co_await tick();
  co_await Returns();
}

int main() {
  drive(f);
  g();
  waiting.resume();
}
