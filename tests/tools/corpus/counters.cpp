#include "prelude.hpp"

#define STEP()         \
  do {                 \
    note(__COUNTER__); \
    co_await tick();   \
  } while (false)
#define JOIN_NOW(a, b) a##b
#define JOIN(a, b) JOIN_NOW(a, b)
#define UNNAMED(n) Obj JOIN(unnamed, __COUNTER__)(n)
#define RUN(...) (note(__COUNTER__), drive(__VA_ARGS__))

template <class T>
Task f(T value) {
  STEP();
  UNNAMED(1);
  UNNAMED(2);
  auto closure = [] { return __COUNTER__; };
  if constexpr (sizeof(T) == 1) co_await number(__COUNTER__);
  co_await number(value);
  co_return closure() + __COUNTER__;
}

int main() {
  drive([] { return f('a'); });
  drive([] { return f(1); });
  RUN([]() -> Task { co_return co_await number(__COUNTER__); });
  note(__COUNTER__);
}
