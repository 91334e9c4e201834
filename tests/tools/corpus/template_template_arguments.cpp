#include "prelude.hpp"

template <template <class> class Holder>
Task hold() {
  const Holder<Obj> held;
  co_await tick();
  co_return sizeof held;
}

template <class T>
struct Empty {};

template <class T>
struct Full {
  T value{1};
};

int main() {
  drive(hold<Empty>);
  drive(hold<Full>);
}
