#include "prelude.hpp"

Task f() {
  Obj a(1);
  int x = co_await number(2);
  Obj b(3);
  co_await tick();
  co_return x + a.get() + b.get();
}

int main() { drive(f); }
