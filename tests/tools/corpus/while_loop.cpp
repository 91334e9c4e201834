#include "prelude.hpp"

Task f() {
  int i = 0;
  while (co_await number(i) < 4) {
    Obj a(i++);
    if (i == 1) continue;
    co_await tick();
    Obj b(9);
    if (i == 3) break;
  }
  co_return i;
}

int main() { drive(f); }
