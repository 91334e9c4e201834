#include <galpi/support/biased_lock.hpp>

#include <atomic>
#include <mutex>
#include <thread>

#include <gtest/gtest.h>

#include "support/stress.hpp"

namespace galpi::detail {
namespace {

TEST(BiasedLock, ASecondThreadWaitsForTheOwnerAndSeesWhatItWrote) {
  BiasedLock lock;
  for (int use = 0; use < BiasedLock::uses_before_bias; ++use) const std::lock_guard held(lock);
  int written = 0;
  int seen = 0;
  lock.lock();
  std::thread second([&] {
    const std::lock_guard held(lock);
    seen = written;
  });
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  written = 1;
  lock.unlock();
  second.join();
  EXPECT_EQ(seen, 1);
}

TEST(BiasedLock, LosesNoUpdateWhileTheBiasIsGivenOrTakenAway) {
  for (int round = 0; round < testing_support::stress_rounds(200); ++round) {
    BiasedLock lock;
    long total = 0;
    long by_first = 0;
    std::atomic<bool> has_visited = false;
    const auto add = [&] {
      const std::lock_guard held(lock);
      ++total;
    };
    for (; by_first < BiasedLock::uses_before_bias - (round % 2) * 2000; ++by_first) add();
    std::thread second([&] {
      for (int use = 0; use < 100; ++use) add();
      has_visited = true;
    });
    for (; !has_visited; ++by_first) add();
    second.join();
    ASSERT_EQ(total, by_first + 100);
  }
}

}  // namespace
}  // namespace galpi::detail
