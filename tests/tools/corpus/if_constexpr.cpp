#include "prelude.hpp"

template <int N>
Task count() {
  Obj a(N);
  if constexpr (N == 0)
    co_return 0;
  else if constexpr (N == 1) {
    co_await tick();
  } else
    co_await count<N - 1>();
  if constexpr (N > 5) co_await tick();
  co_return N;
}

int main() {
  drive([] { return count<2>(); });
  drive([] { return count<0>(); });
}
