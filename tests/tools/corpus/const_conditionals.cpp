#include "prelude.hpp"

Task f(bool c) {
  const Obj fixed(1);
  Obj plain(2);
  note(co_await Peek(c ? Obj(3) : fixed));
  note(co_await Peek(c ? plain : Obj(4)));
  const Obj& r = c ? Obj(5) : fixed;
  co_await tick();
  co_return by_reference(c ? std::move(plain) : Obj(6), co_await number(r.get()));
}

int main() {
  drive([] { return f(true); });
  drive([] { return f(false); });
}
