#include "prelude.hpp"

int main() {
  Obj a(1);
  int n = 2;
  auto copies = [a, &n, extra = 3](int p) -> Task {
    n += co_await Peek(a);
    auto inner = [&] { return a.get() + extra; };
    co_await tick();
    co_return inner() + p;
  };
  drive([&] { return copies(4); });
  auto changes = [=]() mutable -> Task {
    n += co_await number(1);
    co_return n;
  };
  drive([&] { return changes(); });
}
