#include <typeinfo>

#include "prelude.hpp"

struct Shape {
  virtual ~Shape() = default;
};

Task f() {
  int cells[3] = {};
  Obj a(1);
  Obj& r = a;
  decltype(cells) more = {1, 2, 3};
  decltype(a) b(2);
  decltype(r) s = b;
  decltype(a.id + 1L) wide = sizeof(cells);
  using Cell = std::remove_extent_t<decltype(cells)>;
  char bytes[sizeof(a)] = {};
  Shape shape;
  co_await tick();
  decltype(b) late(3);
  co_return more[2] + s.get() + int(wide) + Cell(1) + sizeof bytes + noexcept(r.get()) +
      (typeid(shape) == typeid(Shape));
}

int main() { drive(f); }
