#include "prelude.hpp"

struct Declines : std::suspend_always {
  bool await_suspend(std::coroutine_handle<>) { return false; }
};

struct ToItself : std::suspend_always {
  auto await_suspend(std::coroutine_handle<> h) { return h; }
};

struct Typed : std::suspend_always {
  template <class P>
  bool await_suspend(std::coroutine_handle<P> h) {
    h.promise().result = 3;
    waiting = h;
    return true;
  }
};

struct GivesReference : std::suspend_never {
  int& await_resume() { return cell; }
  int cell = 0;
};

struct ResumesInline : std::suspend_always {
  void await_suspend(std::coroutine_handle<> h) { h.resume(); }
};

Task f() {
  co_await Declines{};
  co_await ToItself{};
  co_await Typed{};
  GivesReference named;
  co_await named = 4;
  co_await std::move(named);
  co_await ResumesInline{};
  co_return named.cell;
}

int main() { drive(f); }
