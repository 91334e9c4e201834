// Terminals that may find nothing, that count, and that fill containers.

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>

#include "helpers.hpp"

namespace galpi::flow_tests {
namespace {

using testing::Optional;
using testing::Pair;
using testing::Pointee;

Task<bool> is_even_after_a_while(const int& number) {
  co_await delay(10ms);
  co_return number % 2 == 0;
}

TEST(LastOrNull, GivesTheLastOrNothing) {
  EXPECT_EQ(result_of(flow_of(1, 2) | flows::last_or_null()), 2);
  EXPECT_EQ(result_of(flow_of<int>() | flows::last_or_null()), std::nullopt);
  EXPECT_THROW(result_of(breaking() | flows::last_or_null()), std::runtime_error);
}

TEST(SingleOrNull, GivesNothingUnlessThereIsExactlyOne) {
  EventLog log;
  EXPECT_THAT(result_of(flow_of(std::make_unique<int>(1)) | flows::single_or_null()),
              Optional(Pointee(1)));
  EXPECT_EQ(result_of(flow_of<int>() | flows::single_or_null()), std::nullopt);
  EXPECT_EQ(result_of(endless(log) | flows::single_or_null()), std::nullopt);
  EXPECT_THAT(log.events(), ElementsAre("unwound"));
}

TEST(FirstTerminal, KeepsItsElementIfTheCallerIsCancelledWhileTheUpstreamCleansUp) {
  const auto slow_to_stop =
      flow_of(1, 2) | flows::on_completion([](const Result<>&) { return delay(10ms); });
  int found = 0;
  run_test([&](Scope& test) -> Task<> {
    const Job job =
        test.launch([&]() -> Task<> { found = co_await (slow_to_stop | flows::first()); });
    co_await delay(5ms);
    co_await job.cancel_and_join();
  });
  EXPECT_EQ(found, 1);
}

TEST(NoneTerminal, EndsAtTheFirstThatPasses) {
  EventLog log;
  EXPECT_FALSE(result_of(endless(log) | flows::none(is_even_after_a_while)));
  EXPECT_TRUE(result_of(flow_of(1, 3) | flows::none(is_even_after_a_while)));
  EXPECT_TRUE(result_of(flow_of<int>() | flows::none([](int) { return true; })));
}

TEST(CountTerminal, CountsWhatPasses) {
  EXPECT_EQ(result_of(flow_of(2, 3, 4) | flows::count(is_even_after_a_while)), 2U);
  const auto every_other = [passes = false](int) mutable { return passes = !passes; };
  EXPECT_EQ(result_of(flow_of(7, 7, 7) | flows::count(every_other)), 2U);
}

TEST(CollectIndexed, ASuspendingActionMayBorrowBothArguments) {
  std::string seen;
  const auto note = [&](const std::size_t& index, const std::string& word) -> Task<> {
    co_await delay(10ms);
    seen += std::to_string(index) + word;
  };
  const auto words = flow_of<std::string>("a", "b");
  run_test(words | flows::collect_indexed(note));
  run_test(words | flows::collect_indexed([&](std::size_t index, const std::string& word) {
             seen += word + std::to_string(index);
           }));
  EXPECT_EQ(seen, "0a1ba0b1");
}

TEST(ToContainer, FillsSequencesAndSets) {
  const Flow<int> numbers = flow_of(2, 1, 2);
  EXPECT_THAT(result_of(numbers | flows::to<std::deque<long>>()), ElementsAre(2, 1, 2));
  EXPECT_THAT(result_of(numbers | flows::to<std::set<int, std::greater<>>>()), ElementsAre(2, 1));
  EXPECT_THAT(result_of(numbers | flows::to<std::multiset>()), ElementsAre(1, 2, 2));
  EXPECT_EQ(result_of(flow_of('o', 'k') | flows::to<std::string>()), "ok");
}

TEST(ToContainer, TheLastPairWithAKeyWinsInAMap) {
  const auto pairs = flow_of(1, 2, 3) |
                     flows::map([](int x) { return std::pair(x % 2, std::make_unique<int>(x)); });
  EXPECT_THAT(result_of(pairs | flows::to<std::map>()),
              ElementsAre(Pair(0, Pointee(2)), Pair(1, Pointee(3))));
  EXPECT_EQ(*result_of(pairs | flows::to<std::unordered_map>()).at(1), 3);
  EXPECT_EQ(result_of(pairs | flows::to<std::multimap>()).count(1), 2U);
  EXPECT_EQ(result_of(pairs | flows::to<std::vector>()).size(), 3U);
}

TEST(ToContainer, TakesTheEntriesOfAnotherMap) {
  const std::map<std::string, int> ages{{"a", 1}, {"b", 2}};
  EXPECT_EQ(result_of(as_flow(ages) | flows::to<std::map>()), ages);
}

}  // namespace
}  // namespace galpi::flow_tests
