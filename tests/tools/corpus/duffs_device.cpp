#include "prelude.hpp"

Task f() {
  int n = 2;
  switch (note(1)) {
    case 0:
      do {
        co_await tick(1);
        [[fallthrough]];
        case 1:
          co_await tick(2);
      } while (--n > 0);
  }
  co_return n;
}

int main() { drive(f); }
