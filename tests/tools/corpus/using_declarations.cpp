#include "prelude.hpp"

namespace units {
inline int metre = 3;
struct Length {
  int n;
};
}  // namespace units

Task f() {
  using namespace units;
  using std::swap;
  namespace u = units;
  Length a{metre};
  u::Length b{4};
  co_await tick();
  swap(a, b);
  co_return a.n;
}

int main() { drive(f); }
