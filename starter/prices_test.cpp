// run_test runs a coroutine in virtual time: whenever every coroutine is waiting, the clock jumps
// to the next timer. So these tests end at once, and can compare times exactly.

#include "prices.hpp"

#include <chrono>
#include <exception>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <vector>

#include <galpi/test.hpp>

using namespace std::chrono_literals;

namespace {

void expect(bool holds, const char* claim) {
  if (!holds) throw std::runtime_error(claim);
}

galpi::Task<> asks_all_shops_at_once(galpi::TestScope& test) {
  const std::vector<prices::Shop> shops = {{.price = 42, .latency = 2min},
                                           {.price = 35, .latency = 3min}};
  const std::optional<int> lowest = co_await prices::lowest_price(shops, 1h);
  expect(lowest == 35, "the lower of two prices wins");
  expect(test.elapsed() == 3min, "two shops take as long as the slower one");
}

galpi::Task<> gives_up_on_a_slow_shop(galpi::TestScope& test) {
  const std::vector<prices::Shop> shops = {{.price = 42, .latency = 2min},
                                           {.price = 9, .latency = 24h}};
  const std::optional<int> lowest = co_await prices::lowest_price(shops, 1h);
  expect(lowest == 42, "a late price does not count");
  expect(test.elapsed() == 1h, "the wait ends at the limit");
}

}  // namespace

int main() {
  try {
    galpi::run_test(asks_all_shops_at_once);
    galpi::run_test(gives_up_on_a_slow_shop);
  } catch (const std::exception& failure) {
    std::cerr << "Failed: " << failure.what() << '\n';
    return 1;
  }
}
