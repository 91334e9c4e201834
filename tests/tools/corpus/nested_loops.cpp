#include "prelude.hpp"

Task f() {
  for (int i = 0; i < 2; ++i) {
    Obj outer(i);
    for (int j = 0;; ++j) {
      Obj inner(10 + j);
      co_await tick();
      for (int k = 0; k < 3; ++k) {
        if (k == 1) break;
      }
      if (j == i) break;
    }
  }
  for (int i = 5; i < 6; ++i) co_await tick(i);
  co_return 0;
}

int main() { drive(f); }
