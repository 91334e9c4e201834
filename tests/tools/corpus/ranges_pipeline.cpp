#include <ranges>
#include <vector>

#include "prelude.hpp"

Task f() {
  std::vector<int> all{1, 2, 3};
  int step = 1;
  for (int n : all | std::views::reverse) co_await tick(n + step);
  for (auto it = all.begin(); it != all.end(); ++it) *it += co_await number(*it);
  for (int i : std::views::iota(0, 2)) co_await tick(i);
  co_return all[2];
}

int main() { drive(f); }
