#include <initializer_list>
#include <vector>

#include "prelude.hpp"

Task sum(std::initializer_list<Obj> all) {
  int total = 0;
  for (const Obj& each : all) total += co_await Peek(each);
  co_return total;
}

Task f() {
  std::vector<int> v{1, co_await number(2), co_await number(3)};
  std::vector<Obj> objects{co_await object(1), co_await object(2)};
  for (int n : {4, 5}) co_await tick(n);
  co_return v[2] + co_await sum({1, 2});
}

int main() { drive(f); }
