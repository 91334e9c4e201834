#include "prelude.hpp"

int main() {
  auto any = [](auto make, auto&& extra) -> Task {
    auto&& got = co_await make();
    co_await tick();
    co_return Obj(got).get() + std::forward<decltype(extra)>(extra);
  };
  int n = 4;
  drive([&] { return any([] { return number(1); }, n); });
  drive([&] { return any([] { return object(2); }, n); });
}
