#include "prelude.hpp"

struct Maybe {
  int value;
  struct promise_type;
};

struct Pending {
  Pending(int*& slot) { slot = &value; }
  Pending(Pending&&) = delete;
  operator Maybe() const { return {value}; }
  int value = -1;
};

struct Maybe::promise_type {
  Pending get_return_object() { return slot; }
  std::suspend_never initial_suspend() { return {}; }
  std::suspend_never final_suspend() noexcept { return {}; }
  void return_value(int n) { *slot = n; }
  void unhandled_exception() {}
  int* slot = nullptr;
};

struct Unwrap {
  int n;
  bool await_ready() { return n > 0; }
  void await_suspend(std::coroutine_handle<> h) { h.destroy(); }
  int await_resume() { return n; }
};

Maybe f(int n) {
  Obj a(1);
  co_return co_await Unwrap{n} + 1;
}

int main() {
  note(f(3).value);
  note(f(0).value);
}
