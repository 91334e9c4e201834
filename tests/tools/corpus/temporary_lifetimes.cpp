#include "prelude.hpp"

Task f() {
  note(co_await Peek(Obj(1)));
  note(co_await Peek(same(Obj(2))) + by_reference(Obj(3), co_await number(4)));
  co_return Obj(5).plus(co_await Peek(7));
}

int main() { drive(f); }
