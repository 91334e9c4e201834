#include "prelude.hpp"

template <class... T>
int total(const T&... all) {
  return (0 + ... + Obj(all).get());
}

template <class... T>
Task each(T... all) {
  (co_await Peek(all), ...);
  note((0 + ... + co_await Peek(T(all))));
  note(total(co_await Peek(all)...));
  co_return total(all...) + sizeof...(all);
}

int main() {
  drive([] { return each(1, Obj(2)); });
  drive([] { return each(3); });
}
