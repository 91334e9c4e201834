#include <vector>

#include "prelude.hpp"

template <class T, class F>
Task map(std::vector<T> all, F function) {
  int sum = 0;
  auto twice = [&](const T& x) { return function(x) + function(x); };
  for (auto&& each : all) sum += co_await number(twice(each));
  std::pair both{all.front(), sum};
  co_await tick();
  co_return both.second;
}

struct Late {
  int n;
};

int main() {
  drive([] { return map(std::vector<int>{1, 2}, [](int n) { return n; }); });
  drive([] { return map(std::vector<Late>{{3}}, [o = Obj(1)](Late l) { return l.n; }); });
}
