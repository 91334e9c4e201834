#include "prelude.hpp"

Task f() {
  static int n = note(1);
  co_await tick();
  {
    int n = 7;
    co_await tick();
    note(n);
  }
  co_return n;
}

int main() { drive(f); }
