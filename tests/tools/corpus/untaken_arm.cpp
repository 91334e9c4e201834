#include "prelude.hpp"

// GCC runs the await in the arm that is not taken.
Task f(bool hit) {
  while (!hit && co_await number(0)) {
  }
  int n = 1;
  n += hit ? 2 : co_await number(3);
  co_return hit ? n : co_await number(4);
}

int main() {
  drive([] { return f(true); });
  drive([] { return f(false); });
}
