#include "hooked.hpp"

Hooked plain(int n) { co_return n + (co_yield Obj(2)); }

template <class T>
[[nodiscard]] static auto generic(T value) -> Hooked {
  co_return value + co_await plain(value);
}

struct Owner {
  Hooked member(int) const;
};

Hooked Owner::member(int) const { co_return co_await generic(3); }

Task f() {
  const auto lambda = [](int) mutable -> Hooked { co_return co_await Owner().member(1); };
  auto copy = lambda;
  co_return co_await copy(0);
}

int main() { drive(f); }
