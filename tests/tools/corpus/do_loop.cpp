#include "prelude.hpp"

Task f() {
  int i = 0;
  do {
    Obj a(i);
    if (++i == 1) continue;
    co_await tick();
  } while (Obj(i).plus(co_await number(0)) < 3);
  do co_await tick();
  while (--i > 1);
  co_return i;
}

int main() { drive(f); }
