#include "prelude.hpp"

template <class F, class... A>
Task call(F function, A&&... arguments) {
  auto all = [&] { return sizeof...(arguments) + function(arguments...); };
  co_await tick();
  note(all());
  co_return co_await number(function(std::forward<A>(arguments)...));
}

template <int... N>
Task indices() {
  int cells[] = {co_await number(N)...};
  co_return (cells[0] + ... + co_await number(N));
}

int main() {
  Obj a(1);
  int n = 2;
  drive([&] { return call(by_reference, a, n); });
  drive([&] { return call([] { return 3; }); });
  drive(indices<1, 2, 3>);
  auto generic = [](auto... all) -> Task { co_return (co_await number(all) + ...); };
  drive([&] { return generic(1, 2); });
}
