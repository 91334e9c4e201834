#include "prelude.hpp"

Task f() {
  int n = 1;
  while (Obj a = co_await object(n)) {
    n += 1;
    co_await tick();
  }
  if (Obj b = co_await object(2))
    note(1);
  else
    co_await Peek(b);
  for (n = 3; Obj c = Obj(n); n += c.get()) co_await tick();
  switch (int k = co_await number(2)) {
    case 2:
      co_await tick(k);
  }
  if (Obj d(5); co_await Peek(d)) note(d.get());
  co_return n;
}

int main() { drive(f); }
