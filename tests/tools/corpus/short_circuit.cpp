#include "prelude.hpp"

Task f(bool a) {
  bool x = a && co_await number(1);
  bool y = a || co_await number(0);
  note(add(a && co_await number(2) || co_await number(3), 1));
  co_return x + y;
}

int main() {
  drive([] { return f(true); });
  drive([] { return f(false); });
}
