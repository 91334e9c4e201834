#include "prelude.hpp"

Task f() {
  int x = note(1) + co_await number(2) * note(3) - co_await number(4);
  x += co_await number(5);
  x = x << co_await number(1);
  co_return x;
}

int main() { drive(f); }
