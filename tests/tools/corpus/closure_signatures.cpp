#include <type_traits>

#include "prelude.hpp"

// Its instantiations need different machines, and differ only in what their closures take.
template <class Function>
Task call(Function function) {
  if constexpr (std::is_invocable_v<Function, const char*, const char*>) {
    co_return function("", "") + co_await number(3);
  } else if constexpr (std::is_invocable_v<Function, const char*>) {
    co_await tick();
    co_return function("");
  } else if constexpr (std::is_invocable_v<Function, int>) {
    co_return function(co_await number(1));
  } else {
    co_return function();
  }
}

int main() {
  drive([] { return call([] { return 1; }); });
  drive([] { return call([](int n) noexcept { return n; }); });
  drive([] { return call([](const char*) mutable { return 2; }); });
  drive([] { return call([](auto, auto) { return 3; }); });
}
