#include <functional>

#include "prelude.hpp"

Task f() {
  std::function<int(int)> count = [&count](int n) { return n == 0 ? 0 : 1 + count(n - 1); };
  void* self = &self;
  co_await tick();
  co_return count(3) + (self == &self);
}

int main() { drive(f); }
