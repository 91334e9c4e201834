#include "prelude.hpp"

#define AWAIT_TWICE(x) (co_await number(x) + co_await number(x))
#define SHOW(x) std::printf("%s is %d\n", #x, x)
#define LEAVE_IF(c)      \
  do {                   \
    if (c) co_return -1; \
  } while (false)
#define DEFINE(name) \
  Task name() { co_return co_await number(8); }
DEFINE(made)

Task f() {
  int n = AWAIT_TWICE(1);
  int& r = n;
  co_await made();
  // clang-format off
  SHOW(n   +1);
  // clang-format on
  SHOW(r * 2);
  SHOW(co_await number(n));
  LEAVE_IF(n > 9);
  say(__func__);
#if 0
  co_await nothing();
#else
  co_await tick();
#endif
  co_return n;
}

int main() { drive(f); }
