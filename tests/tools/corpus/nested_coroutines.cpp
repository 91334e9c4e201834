#include "prelude.hpp"

Task f() {
  Obj a(1);
  int& id = a.id;
  auto inner = [&](int n) -> Task {
    Obj b(n);
    co_return co_await Peek(a) + id + b.get();
  };
  note(co_await inner(2));
  co_return co_await [&]() -> Task { co_return co_await inner(3); }();
}

int main() { drive(f); }
