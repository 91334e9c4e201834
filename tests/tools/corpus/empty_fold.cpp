#include "prelude.hpp"

template <class... T>
Task all(T... each) {
  (co_await tick(each), ...);
  co_return (co_await number(each) && ...);
}

int main() {
  drive([] { return all(); });
  drive([] { return all(1, 0, 2); });
}
