#include <galpi/job/parallel.hpp>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <ranges>
#include <string>
#include <vector>

#include <galpi/core/generator.hpp>
#include <galpi/debug/dump.hpp>
#include <galpi/time/timeout.hpp>

#include "inside_child.hpp"
#include "support/runtime_test.hpp"

namespace galpi {
namespace {

using std::views::iota;

TEST(ParallelFor, VisitsEachElementOnce) {
  on_each_dispatcher([]() -> Task<> {
    for (const std::size_t size : {0U, 1U, 2U, 33U, 20'000U}) {
      std::vector<int> visits(size);
      co_await parallel_for(visits, [](int& count) { ++count; });
      co_await parallel_for(iota(std::size_t{0}, size), [&](const std::size_t& index) -> Task<> {
        if (index % 100 == 1) co_await yield();
        ++visits[index];
      });
      EXPECT_EQ(visits, std::vector<int>(size, 2));
    }
  });
}

Generator<std::unique_ptr<int>> boxes(int count) {
  for (int value = 1; value <= count; ++value) co_yield std::make_unique<int>(value);
}

TEST(ParallelFor, TakesRangesWithoutRandomAccess) {
  std::map<int, int> squares{{2, 0}, {3, 0}};
  run_blocking(
      parallel_for(squares, [](auto& entry) { entry.second = entry.first * entry.first; }));
  EXPECT_EQ(squares, (std::map<int, int>{{2, 4}, {3, 9}}));
  const auto unbox = [](std::unique_ptr<int> box) { return *box; };
  EXPECT_EQ(run_blocking(parallel_reduce(boxes(4), 0, unbox, std::plus())), 10);
  EXPECT_EQ(run_blocking(parallel_reduce(std::list{1, 2, 3}, 0, std::identity(), std::plus())), 6);
}

Generator<std::string&> each_of(Texts& texts) {
  for (std::string& text : texts) co_yield text;
}

TEST(ParallelFor, ReadingARangeLeavesItsElementsAlone) {
  Texts texts(3, std::string(30, 'x'));
  const auto size = [](const std::string& text) { return text.size(); };
  EXPECT_EQ(run_blocking(parallel_reduce(each_of(texts), 0U, size, std::plus())), 90U);
  EXPECT_EQ(texts, Texts(3, std::string(30, 'x')));
}

/// Like a std::regex_iterator, it holds its element itself.
struct HoldingIterator {
  using value_type = int;
  using difference_type = int;

  const int& operator*() const { return value; }
  HoldingIterator& operator++() { return ++value, *this; }
  HoldingIterator operator++(int) { return {value++}; }
  bool operator==(const HoldingIterator&) const = default;

  int value = 0;
};

TEST(ParallelFor, AnIteratorMayHoldItsElement) {
  const std::ranges::subrange range(HoldingIterator{1}, HoldingIterator{5});
  EXPECT_EQ(run_blocking(parallel_reduce(range, 0, std::identity(), std::plus())), 10);
}

Generator<int> zeros() {
  for (;;) co_yield 0;
}

TEST(ParallelFor, ATimeoutEndsTheReadingOfARange) {
  EXPECT_FALSE(run_blocking(with_timeout_or_null(1ms, parallel_for(zeros(), [](int /*zero*/) {}))));
}

TEST(ParallelFor, SlowCallsAmongQuickOnesAreShared) {
  const ThreadPool pool(2);
  std::atomic<int> inside{0};
  std::atomic<bool> have_met{false};
  std::vector<int> visits(100'000);
  run_blocking(pool.dispatcher(), parallel_for(iota(0U, 100'000U), [&](unsigned index) {
                 ++visits[index];
                 if (index < 20'000 || index >= 20'400 || have_met) return;
                 if (++inside == 2) have_met = true;
                 std::this_thread::sleep_for(10ms);
                 --inside;
               }));
  EXPECT_TRUE(have_met);
  EXPECT_EQ(visits, std::vector<int>(100'000, 1));
}

TEST(ParallelFor, CallsThatSuspendWaitTogether) {
  test_at_each_depth([](TestScope& test) -> Task<> {
    co_await parallel_for(iota(0, 5'000), [](int /*index*/) { return delay(1s); });
    EXPECT_EQ(test.elapsed(), 1s);
  });
}

TEST(ParallelFor, LongPlainCallsSpreadOverAllThreads) {
  const ThreadPool pool(6);
  at_each_depth_on(pool.dispatcher(), []() -> Task<> {
    std::atomic<int> arrived{0};
    co_await parallel_for(iota(0, 6), [&](int /*index*/) {
      ++arrived;
      block_until([&] { return arrived == 6; });
    });
    EXPECT_EQ(arrived, 6);
  });
}

TEST(ParallelFor, AnErrorOrATimeoutEndsAVeryLongLoop) {
  on_each_dispatcher([]() -> Task<> {
    const auto endless = iota(std::int64_t{0}, std::int64_t{1} << 42);
    std::atomic<int> calls{0};
    const auto fails = [&](std::int64_t /*index*/) {
      if (++calls == 10) throw std::runtime_error("the tenth");
    };
    const Result<> failed = co_await outcome_of(parallel_for(endless, fails));
    EXPECT_EQ(ending_of(failed), "the tenth");
    const bool in_time = co_await with_timeout_or_null(5ms, parallel_for(endless, fails));
    EXPECT_FALSE(in_time);
  });
}

TEST(ParallelFor, TooManyCallsThatSuspendAreRefused) {
  const auto pause = [](std::int64_t /*index*/) { return yield(); };
  const auto too_many = iota(std::int64_t{0}, (std::int64_t{1} << 31) + 1);
  EXPECT_THAT(thrown_by([&] { run_blocking(parallel_for(too_many, pause)); }),
              names_misuse("at most 2147483648"));
}

TEST(ParallelReduce, KeepsTheOrderOfTheRange) {
  on_each_dispatcher([]() -> Task<> {
    const auto text = [](int value) { return std::to_string(value) + ' '; };
    const auto late_text = [&](int value) -> Task<std::string> {
      if (value % 7 == 0) co_await yield();
      co_return text(value);
    };
    const auto late_join = [](std::string left, std::string right) -> Task<std::string> {
      if (right.size() % 5 == 0) co_await yield();
      co_return std::move(left) + std::move(right);
    };
    for (const int size : {0, 1, 600}) {
      const auto range = iota(0, size);
      std::string expected = "start ";
      for (const int value : range) expected += text(value);
      const std::string plain = co_await parallel_reduce(range, "start ", text, std::plus());
      const std::string late = co_await parallel_reduce(range, "start ", late_text, std::plus());
      const std::string joined = co_await parallel_reduce(range, "start ", text, late_join);
      const std::string both = co_await parallel_reduce(range, "start ", late_text, late_join);
      EXPECT_EQ((Texts{plain, late, joined, both}), Texts(4, expected));
    }
  });
}

TEST(ParallelReduce, AnIntThatBeginsTheSumDoesNotNarrowIt) {
  const auto half = [](int value) { return value / 2.0; };
  const auto large = [](int /*value*/) { return std::int64_t{1} << 40; };
  EXPECT_EQ(run_blocking(parallel_reduce(iota(0, 4), 0, half, std::plus())), 3.0);
  EXPECT_EQ(run_blocking(parallel_reduce(iota(0, 4), 0, large, std::plus())),
            std::int64_t{1} << 42);
}

TEST(ParallelReduce, CombineMayGiveOneOfItsArguments) {
  const Texts words{std::string(30, 'a'), std::string(30, 'c'), std::string(30, 'b')};
  EXPECT_EQ(run_blocking(parallel_reduce(words, std::string(), std::identity(), std::ranges::max)),
            words[1]);
}

TEST(ParallelReduce, AnErrorOfCombineLeavesNoValue) {
  on_each_dispatcher([]() -> Task<> {
    LiveCounter values;
    const auto make = [&](int value) -> Task<Tracked> {
      if (value % 9 == 0) co_await yield();
      co_return Tracked(values, 1);
    };
    const auto add = [&](const Tracked& left, const Tracked& right) {
      if (left.value() + right.value() > 50) throw std::runtime_error("too much");
      return Tracked(values, left.value() + right.value());
    };
    const auto result =
        co_await outcome_of(parallel_reduce(iota(0, 100), Tracked(values), make, add));
    EXPECT_EQ(ending_of(result), "too much");
    EXPECT_EQ(values.live(), 0);
  });
}

Task<std::int64_t> skynet(std::int64_t first, std::int64_t size, std::size_t& most_jobs) {
  if (size == 1) co_return first;
  if (size == 10'000) {
    const std::string dump = dump_coroutines({.fold = false});
    most_jobs = std::max(most_jobs, static_cast<std::size_t>(std::ranges::count(dump, '#')));
  }
  const auto child = [&](int index) {
    return skynet(first + index * (size / 10), size / 10, most_jobs);
  };
  co_return co_await parallel_reduce(iota(0, 10), 0, child, std::plus());
}

TEST(ParallelReduce, ATreeOnAnEventLoopHasFewJobsAtATime) {
  std::size_t most_jobs = 0;
  EXPECT_EQ(run_blocking(skynet(0, 1'000'000, most_jobs)), 499'999'500'000);
  EXPECT_GT(most_jobs, 4U);
  EXPECT_LT(most_jobs, 600U);
}

}  // namespace
}  // namespace galpi
