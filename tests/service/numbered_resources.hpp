#pragma once

#include <atomic>
#include <memory>
#include <stdexcept>

#include <gtest/gtest.h>

#include <galpi/galpi.hpp>

namespace galpi::numbered_resources {

/// Makes numbered, move-only resources, and counts those that exist.
struct Factory {
  struct Count {
    void operator()(Factory* factory) const { --factory->alive; }
  };
  struct Resource {
    std::unique_ptr<Factory, Count> counted;
    int number;
    bool is_broken = false;
  };

  Task<Resource> make() {
    Resource resource{std::unique_ptr<Factory, Count>(this), ++made};
    EXPECT_LE(++alive, limit);
    co_await delay(time_to_make);
    if (fails) throw std::runtime_error("refused");
    co_return resource;
  }
  auto maker() {
    return [this] { return make(); };
  }

  int limit = 1;
  Duration time_to_make = {};
  bool fails = false;
  std::atomic<int> made = 0;
  std::atomic<int> alive = 0;
};

using Resource = Factory::Resource;
using Pool = ResourcePool<Resource>;

inline Task<int> number_of_next(Pool& pool) {
  const auto lease = co_await pool.acquire();
  co_return lease->number;
}

}  // namespace galpi::numbered_resources
