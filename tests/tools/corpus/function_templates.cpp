#include "prelude.hpp"

template <class T>
Task twice(T value) {
  T copy = value;
  auto other = T(co_await number(2));
  co_await tick();
  co_return Obj(copy).get() + Obj(other).get();
}

int main() {
  drive([] { return twice(1); });
  drive([] { return twice(Obj(3)); });
  drive([] { return twice(short{4}); });
}
