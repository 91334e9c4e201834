#include "prelude.hpp"

struct Out {
  Out& operator<<(int n) {
    note(n);
    return *this;
  }
};

struct Pointer {
  Obj target{3};
  const Obj* operator->() const {
    note(0);
    return &target;
  }
};

Obj operator+(const Obj& a, const Obj& b) { return a.get() + b.get(); }

Task f() {
  Out out;
  out << note(1) << co_await number(2) << note(3) << co_await number(4);
  Pointer p;
  note(p->plus(co_await number(1)));
  Obj sum = Obj(1) + co_await object(2) + Obj(3);
  co_return sum.get();
}

int main() { drive(f); }
