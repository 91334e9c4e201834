#include <memory>

#include "prelude.hpp"

Task f() {
  auto p = std::make_unique<Obj>(1);
  int n = 0;
  while (n++ < 2) {
    auto q = std::move(p);
    co_await tick();
    p = std::move(q);
  }
  auto take = [p = std::move(p)] { return p->get(); };
  Obj self(2);
  auto give = [&]() -> Obj { return self; };
  co_await tick();
  co_return take() + give().get();
}

int main() { drive(f); }
