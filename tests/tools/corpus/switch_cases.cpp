#include "prelude.hpp"

Task f(int n) {
  switch (Obj(n).plus(co_await number(0))) {
    case 0:
      co_await tick();
      [[fallthrough]];
    case 1: {
      Obj a(1);
      co_await tick();
      if (n == 1) break;
      note(2);
    }
      [[fallthrough]];
    default:
      note(3);
      break;
    case 2:
      co_return co_await number(9);
  }
  co_return n;
}

int main() {
  for (int n = 0; n < 4; ++n) drive([n] { return f(n); });
}
