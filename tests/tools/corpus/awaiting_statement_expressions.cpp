#include "prelude.hpp"

#define TRY(x)                  \
  ({                            \
    const int got = (x);        \
    if (got < 0) co_return got; \
    got;                        \
  })

Task f() {
  Obj a(1);
  int n = TRY(co_await number(2));
  co_await tick();
  co_return n + TRY(co_await number(-3));
}

int main() { drive(f); }
