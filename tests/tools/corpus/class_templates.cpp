#include "prelude.hpp"

template <class T, int N>
struct Box {
  T held;
  Task inside() { co_return co_await outside<long>(N); }
  template <class U>
  Task outside(U extra);
};

template <class V, int M>
template <class W>
Task Box<V, M>::outside(W extra) {
  V copies[M] = {held};
  co_await tick();
  co_return Obj(copies[0]).get() + int(extra);
}

int main() {
  Box<Obj, 2> a{1};
  Box<int, 1> b{2};
  drive([&] { return a.inside(); });
  drive([&] { return b.inside(); });
}
