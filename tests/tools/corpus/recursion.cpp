#include "prelude.hpp"

Task depth(int n) {
  Obj a(n);
  if (n == 0) co_return co_await number(1);
  co_return co_await depth(n - 1) + co_await depth(n - 1);
}

int main() {
  drive([] { return depth(2); });
}
