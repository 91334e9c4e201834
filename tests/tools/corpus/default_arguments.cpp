#include "prelude.hpp"

Peek look(int, const Obj& seen = Obj(41)) { return Peek(seen); }

Task child(int n, Obj extra = 5) { co_return n + extra.get() + co_await number(1); }

Task f() {
  note(co_await look(1));
  co_return co_await child(2);
}

int main() { drive(f); }
