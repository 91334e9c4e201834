#include "prelude.hpp"

template <class T>
struct Generator {
  struct promise_type {
    Generator get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(T value) {
      note(value.get());
      waiting = std::coroutine_handle<promise_type>::from_promise(*this);
      return {};
    }
    void return_void() { say("returned"); }
    void unhandled_exception() { throw; }
  };
  ~Generator() { handle.destroy(); }
  std::coroutine_handle<promise_type> handle;
};

Generator<Obj> f(bool early) {
  Obj a(1);
  co_yield a;
  co_yield 2;
  if (early) co_return say("void operand");
  co_yield std::move(a);
}

int main() {
  drive([] { return f(true); });
  drive([] { return f(false); });
}
