#include "prelude.hpp"

Task f(int n) {
  Obj a(1);
  int& r = n;
  auto by_copy = [a, n] { return a.get() + n; };
  auto by_reference = [&](auto more) { return a.get() + r + more; };
  auto counter = [count = note(5)]() mutable { return ++count; };
  auto awaited = [got = co_await number(3)] { return got; };
  co_await tick();
  r += counter();
  co_await tick();
  co_return by_copy() + by_reference(1) + counter() + awaited();
}

int main() {
  drive([] { return f(2); });
}
