#include "prelude.hpp"

Task f() {
  const int constant = 43;
  int variable = 1;
  const auto inner = [&]() -> Task {
    co_await tick();
    const int* address = &constant;
    co_return *address + variable;
  };
  const auto named = [&constant]() -> Task { co_return co_await number(*&constant); };
  note(co_await named());
  co_return co_await inner();
}

int main() { drive(f); }
