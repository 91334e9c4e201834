#include "prelude.hpp"

template <class A>
Task wait(A awaitable) {
  co_await awaitable;
  co_return 1;
}

struct Skips : std::suspend_always {
  bool await_suspend(std::coroutine_handle<>) { return false; }
};

struct Parks : std::suspend_always {
  void await_suspend(std::coroutine_handle<> h) { waiting = h; }
};

int main() {
  struct Local : Parks {
    Obj await_resume() { return 3; }
  };
  drive([] { return wait(Skips{}); });
  drive([] { return wait(Parks{}); });
  drive([] { return wait(Local{}); });
}
