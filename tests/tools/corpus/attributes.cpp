#include "prelude.hpp"

Task f() {
  [[maybe_unused]] int unused = note(1);
  alignas(16) char cell = 1;
  if (note(2)) [[likely]] {
    co_await tick();
  } else [[unlikely]]
    co_await tick();
  ;
  volatile int seen = 3;
  [[maybe_unused]] constexpr int size = sizeof(seen);
  co_await tick();
  for (;;)
    if (co_await number(1))
      break;
    else
      continue;
  co_return seen + cell + size + (reinterpret_cast<std::size_t>(&cell) % 16);
}

int main() { drive(f); }
