#include "prelude.hpp"

struct Bits {
  unsigned small : 3;
};

enum class Kind { one = 1 };

Task f() {
  Bits bits{5};
  bits.small = co_await number(2);
  note(bits.small - co_await number(3) < 0);
  const int* made = new int(co_await number(4));
  const int n = *made;
  delete made;
  note(static_cast<Kind>(co_await number(1)) == Kind::one);
  note(static_cast<Obj>(co_await number(2)).get());
  co_return n + (int)(double(co_await number(3)) / 2) + -co_await number(1);
}

int main() { drive(f); }
