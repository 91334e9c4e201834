#include "prelude.hpp"

Task f(Obj a, const Obj b, Obj& c, Obj&& d, const int cells[], int (*function)(int), Obj) {
  co_await tick();
  static_assert(std::is_same_v<decltype(a), Obj> && std::is_same_v<decltype(d), Obj&&>);
  decltype(auto) copy = a;
  co_return copy.get() + b.get() + c.get() + d.get() + function(cells[0]);
}

int main() {
  Obj c(3), d(4);
  const int cells[] = {5};
  const Obj source(1);
  drive([&] { return f(source, source, c, std::move(d), cells, note, source); });
}
