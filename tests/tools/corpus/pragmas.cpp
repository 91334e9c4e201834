#include "prelude.hpp"

#define UNROLL _Pragma("GCC unroll 2")

Task f() {
  int total = 0;
#pragma GCC unroll 2
  for (int i = 0; i < 4; ++i) total += i;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-value"
  co_await tick();
#pragma GCC diagnostic pop
#pragma GCC unroll 2
  for (int i = 0; i < 2; ++i) total += co_await number(i);
  UNROLL
  for (int i = 0; i < 2; ++i) total += co_await number(i);
  UNROLL
  while (total < 20) ++total;
#ifdef __clang__
#pragma clang loop unroll(disable)
#endif
  for (int i = 0; i < 2; ++i) co_await tick();
  if (total > 0)
#pragma GCC unroll 2
    for (int i = 0; i < 2; ++i) co_await tick();
  co_return total;
}

int main() { drive(f); }
