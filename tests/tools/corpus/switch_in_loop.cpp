#include "prelude.hpp"

Task f() {
  for (int i = 0; i < 3; ++i) {
    Obj a(i);
    switch (i) {
      case 0:
        continue;
      case 1: {
        Obj b(5);
        co_await tick();
        continue;
      }
      default:
        break;
    }
    co_await tick();
  }
  co_return 0;
}

int main() { drive(f); }
