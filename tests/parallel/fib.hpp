#pragma once

#include <galpi/job/when_all.hpp>

namespace galpi::testing_support {

inline Task<long> fib(int n) {
  if (n < 2) co_return n;
  const auto [left, right] = co_await when_all(fib(n - 1), fib(n - 2));
  co_return left + right;
}

}  // namespace galpi::testing_support
