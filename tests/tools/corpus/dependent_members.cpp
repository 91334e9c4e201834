#include "prelude.hpp"

template <class T>
struct Base {
  T held{4};
  template <class U>
  U as() {
    return U(5);
  }
};

struct Plain {
  template <int N>
  int get() const {
    return N;
  }
};

template <class T>
struct Derived : Base<T> {
  using Value = T;
  struct Inner {
    T x;
  };
  Task run(const Plain& plain) {
    typename Derived::Value a = this->held;
    Inner inner{a};
    const Plain& r = plain;
    auto copy = plain;
    co_await tick();
    co_return Obj(inner.x).get() + this->template as<int>() + r.get<1>() + copy.get<2>() +
        (co_await number(1), Plain{}).template get<3>();
  }
};

int main() {
  Derived<int> a;
  Derived<Obj> b;
  Plain plain;
  drive([&] { return a.run(plain); });
  drive([&] { return b.run(plain); });
}
