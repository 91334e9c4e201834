#include "prelude.hpp"

struct Pair {
  Obj a;
  int n;
  Obj b;
  int preset = 4;
};

struct Outer {
  Pair pair;
  Obj last;
};

int use(Pair pair) { return pair.b.get(); }

Task f() {
  Pair p{Obj(1), co_await number(2), co_await object(3)};
  Obj row[3] = {co_await object(4), co_await object(5)};
  Outer o{{1, 2, co_await object(8)}, co_await object(9)};
  note(use({.a = 1, .n = co_await number(2)}));
  co_return p.a.get() + row[1].get() + o.pair.b.get() + p.preset;
}

int main() { drive(f); }
