#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include <galpi/core/task.hpp>

namespace prices {

/// Stands for a server, which takes `latency` to tell its price.
struct Shop {
  int price;
  std::chrono::milliseconds latency;
};

// A Task runs only when it is awaited, which may be after its arguments have been destroyed. So
// these coroutines take their parameters by value.

galpi::Task<int> ask_price(Shop shop);

/// Asks all the shops at once, and cancels each request that takes longer than `limit`. Gives the
/// lowest price, or nothing if no shop answered in time.
galpi::Task<std::optional<int>> lowest_price(std::vector<Shop> shops,
                                             std::chrono::milliseconds limit);

}  // namespace prices
