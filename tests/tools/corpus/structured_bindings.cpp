#include <tuple>

#include "prelude.hpp"

struct Two {
  Obj a;
  int b;
};

struct Like {
  template <std::size_t I>
  Obj get() const {
    return int(I) + 5;
  }
};

Task f() {
  auto [a, b] = Two{1, co_await number(2)};
  int cells[2] = {3, 4};
  auto [c, d] = cells;
  auto& [e, g] = cells;
  const auto [h, i] = std::tuple<int, long>(7, 8);
  co_await tick();
  e = 9;
  static_assert(std::is_same_v<decltype(b), int>);
  co_return a.get() + b + c + d + g + h + int(i) + cells[0];
}

int main() { drive(f); }
