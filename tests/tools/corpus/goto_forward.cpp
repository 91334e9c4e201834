#include "prelude.hpp"

Task f(int n) {
  {
    Obj a(1);
    co_await tick();
    {
      Obj b(2);
      co_await tick();
      Obj c(3);
      if (n == 0) goto out;
      if (n == 1) goto inside;
    }
  }
  note(4);
  if (n == 7) {
  inside:
    co_await tick(5);
  }
out:
  co_return n;
}

int main() {
  for (int n = 0; n < 3; ++n) drive([n] { return f(n); });
}
