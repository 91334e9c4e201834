#include "prelude.hpp"

struct Base {
  virtual int take(Obj a, int b) const { return a.get() + b; }
};

struct Sink : Base {
  int take(Obj a, int b) const override { return a.get() * b; }
  int both(Obj a, int b) { return a.get() + b; }
  int both(int, int) { return 0; }
  template <class T>
  int any(T a, int b) && {
    return a.get() + b;
  }
  int operator()(Obj a, int b = 4) { return a.get() + b; }
};

Task f() {
  Sink sink;
  const Base* base = &sink;
  note(base->take(Obj(2), co_await number(3)));
  note(sink.both(Obj(4), co_await number(5)));
  note(Sink().any(Obj(1), co_await number(2)));
  int (*pointer)(Obj, int) = by_value;
  pointer(8, co_await number(1));
  auto lambda = [](Obj a, int b) { return a.get() + b; };
  note(lambda(3, co_await number(2)));
  co_return co_await number(sink(Obj(7)));
}

int main() { drive(f); }
