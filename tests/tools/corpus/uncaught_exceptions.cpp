#include <exception>

#include "prelude.hpp"

struct Guard {
  ~Guard() { std::printf("uncaught %d\n", std::uncaught_exceptions()); }
};

Task f() {
  Guard outer;
  try {
    Guard inner;
    co_await tick();
  } catch (...) {
    Guard handler;
  }
  co_await tick();
  co_return 0;
}

int main() { drive(f); }
