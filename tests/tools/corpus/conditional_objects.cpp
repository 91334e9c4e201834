#include "prelude.hpp"

Task f(bool c) {
  Obj kept = c ? co_await object(1) : Obj(2);
  Obj other(3);
  Obj& chosen = co_await number(c) ? kept : other;
  co_await (c ? number(4) : number(5));
  c ? (void)co_await tick() : throw Failure{0};
  co_return chosen.get();
}

int main() {
  drive([] { return f(true); });
  drive([] { return f(false); });
}
