#include "prelude.hpp"

Task f(int n) {
  if (n == 0)
    co_await tick();
  else if (n == 1)
    note(1);
  else if (co_await number(n) == 2)
    co_return 2;
  else if (int k = n - 3)
    co_await tick(k);
  else
    note(k);
  co_return n;
}

int main() {
  for (int n = 0; n < 5; ++n) drive([n] { return f(n); });
}
