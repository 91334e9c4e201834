#include "prelude.hpp"

#define TRY(x)                  \
  ({                            \
    const int got = (x);        \
    if (got < 0) co_return got; \
    got;                        \
  })

Task f() {
  Obj a(1);
  co_await tick();
  note(TRY(note(2)));
  co_return TRY(note(-3));
}

int main() { drive(f); }
