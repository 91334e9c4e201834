// as_flow of views that own their containers, and so cannot be copied.

#include <memory>
#include <ranges>
#include <string>

#include "helpers.hpp"

namespace galpi::flow_tests {
namespace {

const auto odd = std::views::filter([](int number) { return number % 2 != 0; });

TEST(OwningView, CanBeCollectedAgainWhetherOrNotItIsConstIterable) {
  const Flow<int> filtered = as_flow(Ints{2, 1, 3} | odd);
  const Flow<int> reversed = as_flow(Ints{2, 1, 3} | odd | std::views::reverse);
  const Flow<int> negated = as_flow(Ints{1, 2} | std::views::transform(std::negate()));
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(story(filtered), "1 3 completed");
    EXPECT_EQ(story(reversed), "3 1 completed");
    EXPECT_EQ(story(negated), "-1 -2 completed");
  }
}

TEST(OwningView, IsNotTouchedUntilItIsCollected) {
  int tests = 0;
  const auto numbers = as_flow(Ints{1} | std::views::filter([&](int) { return ++tests > 0; }));
  EXPECT_EQ(tests, 0);
  EXPECT_EQ(story(numbers), "1 completed");
}

TEST(OwningView, SeveralThreadsMayCollectItAtOnce) {
  const auto numbers = as_flow(Ints{2, 4, 1, 3} | odd);
  std::atomic<std::size_t> seen = 0;
  run_blocking([&](Scope& scope) {
    for (int collector = 0; collector < 8; ++collector) {
      scope.launch(dispatchers::cpu(), [&]() -> Task<> {
        const std::size_t count = co_await (numbers | flows::count());
        seen += count;
      });
    }
  });
  EXPECT_EQ(seen, 16U);
}

TEST(OwningView, IsUsedUpIfItIsSinglePassOrItsElementsCannotBeCopied) {
  const auto twice = [](int number) { return Ints{number, number}; };
  const Flow<int> joined = as_flow(Ints{1, 2} | std::views::transform(twice) | std::views::join);
  EXPECT_EQ(story(joined), "1 1 2 2 completed");
  EXPECT_THAT(story(joined), HasSubstr("cannot be collected again"));

  std::vector<std::unique_ptr<int>> boxes(2);
  boxes[1] = std::make_unique<int>(5);
  const auto is_full = [](const std::unique_ptr<int>& box) { return box != nullptr; };
  const Flow<int> unboxed = as_flow(std::move(boxes) | std::views::filter(is_full)) |
                            flows::map([](std::unique_ptr<int> box) { return *box; });
  EXPECT_EQ(story(unboxed), "5 completed");
  EXPECT_THAT(story(unboxed), HasSubstr("cannot be collected again"));
}

}  // namespace
}  // namespace galpi::flow_tests
