// A pool of workers behind a bounded queue. The queue holds the producer back, and closing it shuts
// the pool down cleanly: every order that was accepted is finished first.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <iostream>

#include <galpi/galpi.hpp>

using namespace galpi;
using namespace std::chrono_literals;

constexpr int worker_count = 3;
constexpr int queue_capacity = 4;
constexpr int order_count = 40;

struct Progress {
  std::atomic<int> finished{0};
  int longest_lead = 0;
};

Task<> work(ReceiveChannel<int> orders, SendChannel<int> results, Progress& progress) {
  while (const auto order = co_await orders.next()) {
    co_await delay(5ms);
    ++progress.finished;
    co_await results.send(*order * *order);
  }
}

Task<> place_orders(SendChannel<int> orders, Progress& progress) {
  for (int order = 1; order <= order_count; ++order) {
    co_await orders.send(order);  // Waits while the queue is full.
    progress.longest_lead = std::max(progress.longest_lead, order - progress.finished);
  }
  orders.close();
}

int main() {
  Progress progress;
  const Channel<int> orders(queue_capacity);
  run_blocking([&](Scope& scope) -> Task<> {
    scope.launch(place_orders(orders, progress));
    // The results close when the last worker has ended.
    const auto results = produce<int>(scope, dispatchers::cpu(), [&](ProducerScope<int>& pool) {
      for (int worker = 0; worker < worker_count; ++worker)
        pool.launch(work(orders, pool, progress));
    });
    int sum = 0;
    while (const auto result = co_await results.next()) sum += *result;
    std::cout << progress.finished << " orders finished, and their squares add up to " << sum
              << '\n';
  });
  std::cout << "the producer was at most " << progress.longest_lead << " orders ahead\n";
}
