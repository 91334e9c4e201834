#include "prelude.hpp"

Task f() {
  try {
    Obj a(1);
    co_await tick();
    throw a;
  } catch (const Obj& thrown) {
    note(thrown.get());
  }
  try {
    throw co_await object(2);
  } catch (const Obj&) {
    say("second");
  }
  co_return 0;
}

int main() { drive(f); }
