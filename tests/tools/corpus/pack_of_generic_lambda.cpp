#include "prelude.hpp"

template <class T>
Task through(T first) {
  auto body = [](T value, auto... rest) -> Task {
    co_await tick();
    co_return (value + ... + Obj(rest).get());
  };
  return body(first, 2, Obj(3));
}

int main() {
  drive([] { return through(1); });
}
