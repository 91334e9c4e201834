#include "prelude.hpp"

struct S {
  int n = 3;
  int add(int k) { return n + note(k); }
};

Task f() {
  S s;
  S* p = &s;
  auto method = &S::add;
  int S::* field = &S::n;
  S& r = s;
  note((s.*method)(co_await number(1)));
  note((p->*method)(co_await number(2)));
  r.*field = co_await number(5);
  co_return r.*field + (co_await number(0) ? note : note)(4);
}

int main() { drive(f); }
