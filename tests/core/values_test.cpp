// The parts of core that need no running coroutine: results, errors, generators and the block pool.

#include <algorithm>
#include <cstring>
#include <memory>
#include <ranges>
#include <set>

#include <galpi/core/generator.hpp>

#include "support/runtime_test.hpp"

namespace galpi {
namespace {

TEST(Result, HoldsAValueAnErrorOrCancellation) {
  EXPECT_EQ(*Result<std::unique_ptr<int>>::success(std::make_unique<int>(3)).value(), 3);
  int number = 0;
  EXPECT_EQ(&Result<int&>::success(number).value(), &number);
  EXPECT_EQ(ending_of(Result<int>::success(1).outcome()), "success");
  EXPECT_EQ(ending_of(Result<int>::failure(make_error("bad")).outcome()), "bad");
  EXPECT_EQ(ending_of(Result<int>::cancelled().outcome()), "cancelled");
  EXPECT_THROW(Result<>::failure(make_error("bad")).value(), std::runtime_error);
  EXPECT_THROW(Result<>::cancelled().value(), Cancelled);
  EXPECT_THROW(static_cast<void>(Result<>::failure(nullptr)), Misuse);
}

TEST(Result, TellsAnErrorThatIsItsValueFromAFailure) {
  const auto result = Result<std::exception_ptr>::success(make_error("a value"));
  EXPECT_TRUE(result.is_success());
  EXPECT_FALSE(result.error());
}

std::exception_ptr counted_error(const std::shared_ptr<int>& token) {
  return std::make_exception_ptr(token);
}

TEST(SuppressedErrors, AreKeptInOrderWithoutRepeats) {
  const auto first = make_error("first");
  const auto second = make_error("second");
  add_suppressed(second, std::make_exception_ptr(7));
  for (const auto& later : {second, first, second, std::exception_ptr(), make_error("third")}) {
    add_suppressed(first, later);
  }
  EXPECT_EQ(suppressed_messages(first), (Texts{"second", "third"}));
  const std::string number = is_portable ? "unknown" : "int";
  EXPECT_EQ(describe_error(first), described("first") + "\n  suppressed: " + described("second") +
                                       "\n    suppressed: " + number +
                                       "\n  suppressed: " + described("third"));
}

TEST(SuppressedErrors, AThreadRemembersOnlyTheLatest) {
  const auto token = std::make_shared<int>();
  std::thread([&] {
    for (int round = 0; round < 1000; ++round) {
      add_suppressed(counted_error(token), counted_error(token));
    }
    EXPECT_EQ(token.use_count(), 1 + 2 * 16);
  }).join();
  EXPECT_EQ(token.use_count(), 1);
}

TEST(SuppressedErrors, AResultTakesThemToAnotherThreadAndMayBeAddedTo) {
  std::optional<Result<>> result;
  std::thread([&] {
    const auto first = make_error("first");
    add_suppressed(first, make_error("second"));
    result = Result<>::failure(first);
  }).join();
  EXPECT_EQ(suppressed_messages(result->error()), Texts{"second"});
  add_suppressed(result->error(), make_error("third"));
  EXPECT_EQ(suppressed_messages(result->error()), (Texts{"second", "third"}));
}

TEST(SuppressedErrors, OneThatKeptTheFirstIsNeitherLostNorLeaked) {
  const auto token = std::make_shared<int>();
  std::thread([&] {
    const auto first = counted_error(token);
    const auto middle = counted_error(token);
    const auto later = counted_error(token);
    add_suppressed(middle, first);
    add_suppressed(later, middle);
    add_suppressed(first, later);
    EXPECT_TRUE(suppressed_errors(first) == std::vector{later});
    EXPECT_TRUE(suppressed_errors(later) == std::vector{middle});
  }).join();
  EXPECT_EQ(token.use_count(), 1);
}

TEST(SuppressedErrors, ALongChainIsDescribedBrieflyAndFreedInALoop) {
  const auto token = std::make_shared<int>();
  std::thread([&] {
    std::exception_ptr chain;
    for (int length = 0; length < 100'000; ++length) {
      const auto next = counted_error(token);
      add_suppressed(next, chain);
      chain = next;
    }
    const std::string text = describe_error(chain);
    EXPECT_LT(std::ranges::count(text, '\n'), 30);
    EXPECT_TRUE(text.ends_with("and 1 more"));
  }).join();
  EXPECT_EQ(token.use_count(), 1);
}

TEST(UnhandledError, IsPrintedWithItsCoroutinesNameIfNoReporterTakesIt) {
  const UnhandledError report{make_error("lost"), CoroutineName("upload"), {}};
  const std::string line = "galpi: unhandled error in coroutine \"upload\": " + described("lost");
  testing::internal::CaptureStderr();
  report_unhandled_error(report);
  const auto previous = set_unhandled_error_reporter(
      [](const UnhandledError& /*report*/) { throw std::runtime_error("broken reporter"); });
  report_unhandled_error(report);
  set_unhandled_error_reporter(previous);
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            line + '\n' + line + "\n  suppressed: " + described("broken reporter") + '\n');
}

Generator<int> count_from_zero(EventLog& log) {
  const auto guard = log.on_exit("gone");
  log.add("began");
  for (int number = 0;; ++number) co_yield number;
}

TEST(Generator, IsALazyInputRangeThatCanBeLeftHalfWay) {
  static_assert(std::ranges::input_range<Generator<int>>);
  EventLog log;
  {
    Generator<int> numbers = count_from_zero(log);
    log.add("made");
    EXPECT_EQ(*std::ranges::find(numbers, 3), 3);
    Generator<int> moved = std::move(numbers);
    EXPECT_EQ(*moved.begin(), 3);
    // NOLINTNEXTLINE(bugprone-use-after-move): that is the misuse
    EXPECT_THAT(thrown_by([&] { numbers.begin(); }), names_misuse("moved from"));
  }
  EXPECT_EQ(log.events(), (Texts{"made", "began", "gone"}));
}

TEST(Generator, LetsTheConsumerMoveWithoutTouchingTheBodysVariable) {
  const auto words = []() -> Generator<std::string> {
    std::string word(40, 'a');
    co_yield word;
    co_yield word;
    co_yield std::move(word);
  };
  Texts taken;
  for (std::string& word : words()) taken.push_back(std::move(word));
  EXPECT_EQ(taken, Texts(3, std::string(40, 'a')));
}

TEST(Generator, GivesMoveOnlyElementsAndReferences) {
  const auto owners = []() -> Generator<std::unique_ptr<int>> {
    co_yield std::make_unique<int>(5);
  };
  EXPECT_EQ(**owners().begin(), 5);
  int number = 0;
  const auto aliases = [&]() -> Generator<int&> { co_yield number; };
  EXPECT_EQ(&*aliases().begin(), &number);
}

TEST(Generator, ThrowsTheBodysErrorAndEnds) {
  const auto failing = []() -> Generator<int> {
    co_yield 1;
    throw std::runtime_error("broken");
  };
  Generator<int> numbers = failing();
  auto position = numbers.begin();
  EXPECT_THROW(++position, std::runtime_error);
  EXPECT_TRUE(position == numbers.end());
}

TEST(BlockPool, GivesSeparateAlignedBlocksOfEverySizeThatAnyThreadMayFree) {
  constexpr std::size_t alignment = __STDCPP_DEFAULT_NEW_ALIGNMENT__;
  std::vector<std::pair<unsigned char*, std::size_t>> blocks;
  for (std::size_t size = 1; size < 2200; size += 7) {
    for (int copy = 0; copy < 20; ++copy) {
      auto* const block = static_cast<unsigned char*>(detail::pool_allocate(size));
      std::memset(block, static_cast<unsigned char>(blocks.size()), size);
      blocks.emplace_back(block, size);
    }
  }
  std::thread([&] {
    unsigned char mark = 0;
    for (const auto& [block, size] : blocks) {
      EXPECT_TRUE(block[0] == mark && block[size - 1] == mark) << size;
      EXPECT_TRUE(size < alignment || reinterpret_cast<std::uintptr_t>(block) % alignment == 0)
          << size;
      detail::pool_free(block, size);
      ++mark;
    }
  }).join();
}

TEST(BlockPool, TakesBackWhatAThreadKeptWhenItEnds) {
  const auto use_a_block = [] { detail::pool_free(detail::pool_allocate(500), 500); };
  std::thread{use_a_block}.join();
  const std::size_t before = detail::pool_reserved_bytes();
  for (int round = 0; round < 100; ++round) std::thread{use_a_block}.join();
  EXPECT_LE(detail::pool_reserved_bytes(), before);
}

TEST(BlockPool, GivesUnusedMemoryBack) {
#if defined(__SANITIZE_ADDRESS__)
  constexpr bool is_bypassed = true;
#elif defined(__clang__)
  constexpr bool is_bypassed = __has_feature(address_sanitizer);
#else
  constexpr bool is_bypassed = false;
#endif
  constexpr std::size_t size = 1000;
  constexpr std::size_t total = 32'000'000;
  const std::size_t before = detail::pool_reserved_bytes();
  std::vector<void*> blocks(total / size);
  for (void*& block : blocks) block = detail::pool_allocate(size);
  EXPECT_EQ(detail::pool_reserved_bytes() >= total, !is_bypassed);
  for (void* block : blocks) detail::pool_free(block, size);
  block_until([&] { return detail::pool_reserved_bytes() < before + total / 8; });
}

}  // namespace
}  // namespace galpi
