#include "prelude.hpp"

#define BUMP(x) note(++x)

Task f() {
  int n = 0;
  n += (BUMP(n), co_await number(1));
  co_return ([made = note(2)] {}, co_await number(n));
}

int main() { drive(f); }
