#include "prelude.hpp"

struct Picky {
  explicit Picky(int) { say("explicit"); }
  Picky(long) { say("implicit"); }
};

struct Converts {
  operator Obj() const { return 4; }
};

Task f() {
  Picky a = 1;
  Picky b(1);
  Obj c = Converts{};
  bool truth(c);
  co_await tick();
  co_return c.get() + truth;
}

int main() { drive(f); }
