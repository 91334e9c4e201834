#include "prelude.hpp"

Task f() {
  Obj a(1);
  co_yield a;
  note(co_yield Obj(2));
  co_yield {3};
  co_return add(co_yield 4, co_yield co_await object(5));
}

int main() { drive(f); }
