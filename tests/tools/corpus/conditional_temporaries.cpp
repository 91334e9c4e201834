#include "prelude.hpp"

Task f(bool c) {
  co_await number(c ? Obj(1).get() : Obj(2).plus(Obj(3).get()));
  co_return add(c && Obj(5), co_await number(4));
}

int main() {
  drive([] { return f(true); });
  drive([] { return f(false); });
}
