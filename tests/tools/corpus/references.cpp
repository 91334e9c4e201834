#include "prelude.hpp"

Task f() {
  Obj a(1);
  Obj& r = a;
  int n = 4;
  int& m = n;
  const Obj& extended = Obj(2);
  Obj&& awaited = co_await object(3);
  const int& member = Obj(5).id;
  co_await tick();
  m++;
  r.id = 8 / m;
  co_return r.get() + extended.get() + awaited.get() + member + n;
}

int main() { drive(f); }
