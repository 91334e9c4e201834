#include "prelude.hpp"

Task f() {
  constexpr int size = 3;
  const int twice = size * 2;
  static int calls = 0;
  static int first = note(7);
  int cells[twice] = {};
  const int* address = &twice;
  co_await tick();
  static_assert(sizeof cells == 6 * sizeof(int));
  co_return *address + [twice] { return twice; }() + ++calls + first + cells[size];
}

int main() { drive(f); }
