#include "prelude.hpp"

struct Registered {
  explicit Registered(int n) : value(n) { latest = this; }
  static inline const Registered* latest;
  int value;
};

Task clobber() {
  volatile char junk[256];
  for (auto& each : junk) each = 1;
  co_return 0;
}

Task f() {
  Registered unnamed_again(5);
  co_await tick();
  co_await clobber();
  co_return Registered::latest->value;
}

int main() { drive(f); }
