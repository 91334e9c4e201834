#include "prelude.hpp"

Task f() {
  Obj a(1);
  try {
    Obj b(2);
    co_await tick();
    Obj c(3);
    note(4);
  } catch (const Failure& failure) {
    say("caught");
    if (failure.event == 3) co_return a.get();
  }
  co_await tick();
  co_return 0;
}

int main() { drive(f); }
