// Producers, consumers and selects on many threads, under random cancels and closes.
// GALPI_STRESS=100 passes over 10 million elements.

#include <gmock/gmock.h>

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <iostream>
#include <memory>
#include <random>
#include <thread>
#include <vector>

#include <galpi/galpi.hpp>

#include "support/stress.hpp"

namespace {

using namespace galpi;
using namespace std::chrono_literals;

constexpr int producer_count = 6;
constexpr int consumer_count = 5;
constexpr int most_per_producer = 400;

struct Id {
  int producer;
  int sequence;
};
using Element = std::unique_ptr<Id>;

/// Two channels, and where each element ended.
class Round {
 public:
  explicit Round(unsigned seed) : random_(seed), channels_{make_channel(), make_channel()} {}

  /// Returns how many elements were made.
  long run(const Dispatcher& pool) {
    CoroutineScope scope(pool);
    std::vector<Job> jobs;
    jobs.reserve(producer_count + consumer_count);
    for (int index = 0; index < producer_count; ++index) {
      jobs.push_back(scope.launch(produce_elements(index, random_())));
    }
    for (int index = 0; index < consumer_count; ++index) {
      jobs.push_back(scope.launch(consume_elements(random_())));
    }
    // One consumer is spared, so that producers always get on.
    for (int cancels = 0; cancels < 3; ++cancels) {
      wait_for_progress(jobs);
      jobs[random_() % (jobs.size() - 1)].cancel();
    }
    wait_for_progress(jobs);
    for (const Channel<Element>& channel : channels_) {
      if (random_() % 2 == 0) channel.close();
      if (random_() % 2 == 0) channel.cancel();
    }
    scope.cancel();
    scope.job().join_blocking();
    for (const Channel<Element>& channel : channels_) channel.cancel();
    return check_endings();
  }

 private:
  Channel<Element> make_channel() {
    constexpr std::array<std::size_t, 5> capacities{0, 0, 1, 16, unlimited};
    const auto overflow =
        random_() % 8 == 0 ? BufferOverflow::drop_oldest : BufferOverflow::suspend;
    return Channel<Element>(capacities[random_() % capacities.size()], overflow,
                            [this](Element lost) { end(*lost); });
  }

  void end(const Id& id) {
    endings_[id.producer][id.sequence].fetch_add(1, std::memory_order_relaxed);
    ended_.fetch_add(1, std::memory_order_relaxed);
  }

  void wait_for_progress(const std::vector<Job>& jobs) {
    const long goal = ended_.load(std::memory_order_relaxed) + static_cast<long>(random_() % 600);
    const auto is_producing = [&] {
      return std::any_of(jobs.begin(), jobs.begin() + producer_count, std::mem_fn(&Job::is_active));
    };
    while (ended_.load(std::memory_order_relaxed) < goal && is_producing()) {
      std::this_thread::sleep_for(20us);
    }
  }

  /// Ends an element that is still with its sender, also when that is unwound.
  struct InHand {
    ~InHand() {
      if (element) round.end(*element);
    }

    Round& round;
    Element element;
  };

  Task<> produce_elements(int producer, unsigned seed) {
    std::minstd_rand random(seed);
    const auto nothing = [] {};
    try {
      while (made_[producer] < most_per_producer) {
        InHand hand{*this, std::make_unique<Id>(Id{producer, made_[producer]++})};
        const Channel<Element>& channel = channels_[random() % 2];
        const unsigned how = random() % 8;
        if (how < 4) {
          co_await channel.send(std::move(hand.element));
        } else if (how == 4) {
          static_cast<void>(channel.try_send(std::move(hand.element)));
        } else if (how == 5) {
          co_await with_timeout_or_null(20us,
                                        [&] { return channel.send(std::move(hand.element)); });
        } else {
          co_await select_unbiased(on_send(channels_[0], std::ref(hand.element), nothing),
                                   on_send(channels_[1], std::ref(hand.element), nothing));
        }
      }
    } catch (const std::runtime_error&) {
      // The channel was closed or cancelled.
    }
  }

  Task<> consume_elements(unsigned seed) {
    std::minstd_rand random(seed);
    std::array<std::array<int, producer_count>, 2> next_sequence{};
    const auto taker = [&](std::size_t which) {
      return [&, which](Element element) {
        int& next = next_sequence[which][element->producer];
        EXPECT_GE(element->sequence, next);
        next = element->sequence + 1;
        end(*element);
      };
    };
    try {
      for (;; co_await ensure_active()) {
        const std::size_t which = random() % 2;
        const unsigned how = random() % 8;
        if (how == 0) {
          if (auto element = channels_[which].try_receive()) taker(which)(std::move(*element));
        } else if (how < 3) {
          co_await with_timeout_or_null(
              20us, [&]() -> Task<> { taker(which)(co_await channels_[which].receive()); });
        } else {
          co_await select(on_receive(channels_[which], taker(which)),
                          on_receive(channels_[1 - which], taker(1 - which)),
                          on_timeout(how == 3 ? Duration(10us) : Duration::forever(), [] {}));
        }
      }
    } catch (const std::runtime_error&) {
      // The channel was closed or cancelled.
    }
  }

  long check_endings() {
    long made = 0;
    for (int producer = 0; producer < producer_count; ++producer) {
      made += made_[producer];
      for (int sequence = 0; sequence < made_[producer]; ++sequence) {
        EXPECT_EQ(endings_[producer][sequence].load(), 1) << producer << ':' << sequence;
      }
    }
    return made;
  }

  std::mt19937 random_;
  std::array<int, producer_count> made_{};
  std::array<std::array<std::atomic<int>, most_per_producer>, producer_count> endings_{};
  std::atomic<long> ended_{0};
  std::array<Channel<Element>, 2> channels_;
};

TEST(ChannelStress, EachElementEndsExactlyOnceAndInItsSendersOrder) {
  const ThreadPool pool(4);
  const long wanted = testing_support::stress_rounds(100'000);
  long elements = 0;
  for (unsigned seed = 1; elements < wanted && !HasFailure(); ++seed) {
    // A thread for each coroutine interleaves far more than a pool does.
    elements += Round(seed).run(seed % 2 == 0 ? pool.dispatcher() : dispatchers::io());
  }
  std::cout << elements << " elements\n";
}

TEST(ChannelStress, SelectsThatOfferEachOtherBothWaysAlwaysMeet) {
  const int rounds = testing_support::stress_rounds(5'000);
  const Channel<int> east;
  const Channel<int> west;
  const auto trade = [rounds](Channel<int> out, Channel<int> in) -> Task<int> {
    int sent = 0;
    for (int round = 0; round < rounds; ++round) {
      sent += co_await select(on_send(out, round, [] { return 1; }),
                              on_receive(in, [round](int theirs) {
                                EXPECT_EQ(theirs, round);
                                return 0;
                              }));
    }
    co_return sent;
  };
  const ThreadPool first(1);
  const ThreadPool second(1);
  const auto [eastward, westward] = run_blocking([&](Scope& scope) {
    return await_all(scope.async(first.dispatcher(), trade(east, west)),
                     scope.async(second.dispatcher(), trade(west, east)));
  });
  EXPECT_EQ(eastward + westward, rounds);
}

}  // namespace
