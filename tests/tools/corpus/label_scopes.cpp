#include "prelude.hpp"

Task f(int n) {
  int x;
  if (n) goto set;
  {
    int y;
    y = 1;
    co_await tick(y);
  }
set:
  x = 2;
  switch (n) {
    int z;
    case 1:
      z = 3;
      co_await tick();
      x += z;
  }
  if (n)
  lonely:
    co_await tick();
  if (x++ < 6 && n) goto lonely;
  co_return x;
}

int main() {
  drive([] { return f(0); });
  drive([] { return f(1); });
}
