#include <chrono>
#include <iostream>
#include <optional>
#include <vector>

#include <galpi/galpi.hpp>

#include "prices.hpp"

using namespace std::chrono_literals;

int main() {
  const std::vector<prices::Shop> shops = {
      {.price = 42, .latency = 20ms},
      {.price = 35, .latency = 50ms},
      {.price = 9, .latency = 1h},
  };
  // run_blocking runs a coroutine on this thread, and returns its value when it has ended.
  const std::optional<int> lowest = galpi::run_blocking(prices::lowest_price(shops, 500ms));
  if (!lowest) {
    std::cerr << "No shop answered in time.\n";
    return 1;
  }
  std::cout << "The lowest price is " << *lowest << ".\n";
}
