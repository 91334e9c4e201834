#include "prelude.hpp"

struct Gives : Task {
  struct promise_type {
    Gives get_return_object() {
      return {Task(Handle::from_address(
          std::coroutine_handle<promise_type>::from_promise(*this).address()))};
    }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_value(Obj value) { note(value.get()); }
    void unhandled_exception() {}
  };
};

Gives f(Obj p, int n) {
  Obj kept(1);
  co_await tick();
  Obj late(2);
  if (n == 0) co_return kept;
  if (n == 1) co_return (late);
  if (n == 2) co_return p;
  if (n == 3) co_return {7};
  co_return co_await object(4);
}

int main() {
  for (int n = 0; n < 5; ++n) drive([n] { return f(9, n); });
}
