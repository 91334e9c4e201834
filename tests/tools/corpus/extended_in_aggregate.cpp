#include "prelude.hpp"

struct View {
  const Obj& first;
  const Obj& second;
};

Task f() {
  View view{Obj(Obj(1).get()), Obj(2)};
  View late{Obj(3), co_await object(4)};
  co_await tick();
  co_return view.first.get() + late.first.get() + late.second.get();
}

int main() { drive(f); }
