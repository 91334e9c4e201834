#include <cassert>

#include "prelude.hpp"

Task f() {
  int n = 1;
  int& r = n;
  assert(n == 1);
  assert(co_await number(r) == 1);
  assert([&] { return r; }());
  co_return n;
}

int main() { drive(f); }
