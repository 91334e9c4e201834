#include "prelude.hpp"

static auto global = [](int n) -> Task { co_return co_await number(n); };

struct Holder {
  Task (*start)(int) = [](int n) -> Task { co_return co_await number(n); };
};

template <class T>
Task only(T);

template <>
Task only<int>(int n) {
  co_return co_await number(n);
}

auto trailing(int n) noexcept -> Task { co_return co_await number(n); }

int main() {
  drive([] { return global(1); });
  drive([] { return Holder().start(2); });
  drive([] { return only(3); });
  drive([] { return trailing(4); });
}
