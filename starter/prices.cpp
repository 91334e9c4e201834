#include "prices.hpp"

#include <utility>

#include <galpi/job/when_all.hpp>
#include <galpi/time/delay.hpp>
#include <galpi/time/timeout.hpp>

namespace prices {

galpi::Task<int> ask_price(Shop shop) {
  co_await galpi::delay(shop.latency);  // The thread is free to run other coroutines meanwhile.
  co_return shop.price;
}

galpi::Task<std::optional<int>> lowest_price(std::vector<Shop> shops,
                                             std::chrono::milliseconds limit) {
  std::vector<galpi::Task<std::optional<int>>> requests;
  requests.reserve(shops.size());
  for (const Shop& shop : shops) {
    requests.push_back(galpi::with_timeout_or_null(limit, ask_price(shop)));
  }
  const auto answers = co_await galpi::when_all(std::move(requests));

  std::optional<int> lowest;
  for (const std::optional<int>& price : answers) {
    if (price && (!lowest || *price < *lowest)) lowest = price;
  }
  co_return lowest;
}

}  // namespace prices
