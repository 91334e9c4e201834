#include "prelude.hpp"

Task f() {
  int sum = 0;
  for (Obj i = co_await object(0); i.get() < co_await number(3); i.id += co_await number(1)) {
    Obj a(7);
    if (i.get() == 1) continue;
    sum += co_await number(i.get());
  }
  for (int i = 0, j = 4; i < j; ++i, --j) co_await tick(i);
  for (int i = co_await number(1); i < 3; ++i) note(i);
  co_return sum;
}

int main() { drive(f); }
