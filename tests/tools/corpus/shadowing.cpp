#include "prelude.hpp"

int value = 50;

Task f(int n) {
  note(value);
  int value = 1;
  co_await tick();
  {
    int value = 2;
    Obj n(3);
    co_await tick();
    auto look = [&] { return value + n.get(); };
    note(look());
    note([=] { return value; }());
  }
  co_return value + n;
}

int main() {
  drive([] { return f(4); });
}
