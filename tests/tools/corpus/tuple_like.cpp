#include <array>
#include <tuple>

#include "prelude.hpp"

Task f() {
  int x = 1;
  Obj o(2);
  auto [a, b] = std::tie(x, o);
  auto&& [c, d] = std::pair<Obj, int>(3, co_await number(4));
  std::array<Obj, 2> row{co_await object(5), Obj(6)};
  auto& [e, g] = row;
  auto look = [&, d = d] { return a + d; };
  co_await tick();
  a = 7;
  co_return x + b.get() + c.get() + e.get() + g.get() + look();
}

int main() { drive(f); }
