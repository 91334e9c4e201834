#include "prelude.hpp"

Task f() {
  int n = 0;
  Obj first(1);
again:
  Obj second(2);
  co_await tick();
  {
    Obj third(3);
    if (++n < 3) goto again;
  }
  co_return n;
}

int main() { drive(f); }
