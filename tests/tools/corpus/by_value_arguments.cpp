#include "prelude.hpp"

int pair(Obj a, Obj b) { return a.get() - b.get(); }

Task child(Obj a) { co_return a.get() + co_await number(1); }

Task f() {
  Obj local(9);
  by_value(Obj(1), co_await number(2));
  note(pair(co_await object(3), co_await object(4)));
  by_value(co_await object(5), note(6));
  co_await child(local);
  co_return co_await child(7);
}

int main() { drive(f); }
