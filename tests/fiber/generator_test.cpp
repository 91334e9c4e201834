// StackfulGenerator, on_thread_stack and the C API: what needs no dispatcher.

#include <gmock/gmock.h>
#include <pthread.h>

#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <ranges>
#include <stdexcept>
#include <thread>
#include <vector>

#include <galpi/coro.h>
#include <galpi/dispatch/run_blocking.hpp>
#include <galpi/fiber.hpp>

#include "support/error_reports.hpp"
#include "support/event_log.hpp"
#include "support/live_counter.hpp"

namespace galpi {
namespace {

using namespace testing_support;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Numbers = StackfulGenerator<int>;

static_assert(std::ranges::input_range<Numbers>);

void bisect(int low, int high, Numbers::Yield& yield) {
  if (low > high) return;
  const int middle = (low + high) / 2;
  bisect(low, middle - 1, yield);
  yield(middle);
  bisect(middle + 1, high, yield);
}

TEST(StackfulGenerator, YieldsFromAnyDepth) {
  std::vector<int> seen;
  for (const int number : Numbers([](auto& yield) { bisect(1, 5, yield); })) seen.push_back(number);
  EXPECT_THAT(seen, ElementsAre(1, 2, 3, 4, 5));
}

TEST(StackfulGenerator, IsResumedByHandAndThenStaysDone) {
  StackfulGenerator<std::unique_ptr<int>> boxes(
      [box = std::make_unique<int>(4)](auto& yield) mutable { yield(std::move(box)); });
  EXPECT_EQ(**boxes.resume(), 4);
  EXPECT_FALSE(boxes.done());
  EXPECT_FALSE(boxes.resume());
  EXPECT_TRUE(boxes.done());
  EXPECT_FALSE(boxes.resume());
}

TEST(StackfulGenerator, AnErrorReachesTheConsumerOnceAndEndsIt) {
  Numbers numbers([](auto& yield) {
    yield(1);
    throw std::runtime_error("broken");
  });
  auto position = numbers.begin();
  EXPECT_EQ(*numbers.begin(), 1);
  EXPECT_THAT([&] { ++position; }, ThrowsMessage<std::runtime_error>("broken"));
  EXPECT_TRUE(position == numbers.end());
  EXPECT_FALSE(numbers.resume());
}

TEST(StackfulGenerator, DestroyedBeforeItsStartItNeverRuns) {
  LiveCounter counter;
  {
    const Numbers unused([held = Tracked(counter)](auto& /*yield*/) { ADD_FAILURE(); });
  }
  EXPECT_EQ(counter.live(), 0);
}

TEST(StackfulGenerator, DestroyedHalfWayItUnwindsEvenIfItSwallowsThat) {
  EventLog log;
  Numbers([&](auto& yield) {
    const OnExit outer([&] {
      yield(3);
      log.add("unwound");
    });
    EXPECT_THROW(bisect(1, 100, yield), Cancelled);
    log.add("swallowed");
    yield(2);
    log.add("never reached");
  }).resume();
  EXPECT_THAT(log.events(), ElementsAre("swallowed", "unwound"));
}

TEST(StackfulGenerator, AnErrorDuringDestructionIsReported) {
  const ErrorReports reports;
  Numbers([](auto& yield) {
    EXPECT_THROW(yield(1), Cancelled);
    throw std::runtime_error("cleanup failed");
  }).resume();
  EXPECT_THAT(reports.messages(), ElementsAre("cleanup failed"));
}

TEST(StackfulGenerator, EachSideKeepsItsOwnExceptions) {
  Numbers numbers([](auto& yield) {
    EXPECT_FALSE(std::current_exception());
    const OnExit unwinding([&] { yield(std::uncaught_exceptions()); });
    try {
      throw std::runtime_error("inside");
    } catch (...) {
      yield(0);
      throw;
    }
  });
  try {
    throw std::runtime_error("outside");
  } catch (...) {
    EXPECT_EQ(numbers.resume(), 0);
    EXPECT_EQ(message_of(std::current_exception()), "outside");
  }
  EXPECT_EQ(numbers.resume(), 1);
  EXPECT_EQ(std::uncaught_exceptions(), 0);
  std::jthread([&] {
    EXPECT_THAT([&] { numbers.resume(); }, ThrowsMessage<std::runtime_error>("inside"));
    EXPECT_EQ(std::uncaught_exceptions(), 0);
  }).join();
}

TEST(StackfulGenerator, AnInnerOneYieldsForTheOuter) {
  Numbers outer([](auto& yield_outer) {
    Numbers inner([&](auto& yield_inner) {
      yield_outer(1);
      yield_inner(2);
      yield_outer(3);
    });
    for (const int number : inner) yield_outer(number * 10);
  });
  EXPECT_EQ(outer.resume(), 1);
  EXPECT_FALSE(this_fiber::is_on_fiber_stack());
  EXPECT_EQ(outer.resume(), 20);
  EXPECT_EQ(outer.resume(), 3);
}

TEST(StackfulGenerator, MisuseIsNamedAndLosesNothing) {
  std::optional<Numbers> numbers;
  std::function<void()> stray_yield;
  const auto expect_yield_to_be_refused = [&] {
    EXPECT_THAT(stray_yield, ThrowsMessage<Misuse>(HasSubstr("only from its body")));
  };
  numbers.emplace([&](auto& yield) {
    stray_yield = [&yield] { yield(-1); };
    EXPECT_THAT([&] { numbers->resume(); }, ThrowsMessage<Misuse>(HasSubstr("is running")));
    run_blocking(expect_yield_to_be_refused);
    this_fiber::on_thread_stack(expect_yield_to_be_refused);
    yield(1);
  });
  EXPECT_EQ(numbers->resume(), 1);
  expect_yield_to_be_refused();
  Numbers owner = std::move(*numbers);
  EXPECT_THAT([&] { numbers->resume(); }, ThrowsMessage<Misuse>(HasSubstr("moved from")));
  EXPECT_EQ(*owner.begin(), 1);
}

TEST(StackfulGeneratorDeathTest, DestroyingItFromItsBodyIsNamed) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  std::optional<Numbers> numbers;
  numbers.emplace([&](auto& /*yield*/) { numbers.reset(); });
  EXPECT_DEATH(numbers->resume(), "destroyed while its body was running");
}

[[gnu::noinline]] bool is_within_the_threads_stack() {
  pthread_attr_t attributes;
  pthread_getattr_np(pthread_self(), &attributes);
  void* bottom = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &bottom, &size);
  pthread_attr_destroy(&attributes);
  const void* const here = __builtin_frame_address(0);
  return here >= bottom && here < static_cast<std::byte*>(bottom) + size;
}

TEST(OnThreadStack, LeavesEveryFiberAndComesBack) {
  using this_fiber::on_thread_stack;
  const auto visit = [] {
    EXPECT_FALSE(is_within_the_threads_stack());
    EXPECT_TRUE(on_thread_stack(is_within_the_threads_stack));
    EXPECT_FALSE(on_thread_stack(this_fiber::is_on_fiber_stack));
    EXPECT_THAT([] { on_thread_stack([] { throw std::runtime_error("up"); }); },
                ThrowsMessage<std::runtime_error>("up"));
    EXPECT_TRUE(this_fiber::is_on_fiber_stack());
  };
  const auto visit_in_generator = [&] {
    return Numbers([&](auto& yield) {
             const OnExit while_destroyed(visit);
             visit();
             yield(1);
           })
        .resume();
  };
  EXPECT_TRUE(on_thread_stack(is_within_the_threads_stack));
  run_blocking(in_fiber([&] {
    visit();
    EXPECT_EQ(visit_in_generator(), 1);
    EXPECT_EQ(on_thread_stack(visit_in_generator), 1);
  }));
}

/// A C coroutine that runs a lambda.
struct Coro {
  explicit Coro(std::function<void()> function) : body(std::move(function)) {
    const auto call = [](void* user) { static_cast<Coro*>(user)->body(); };
    EXPECT_EQ(galpi_coro_create(&handle, call, this, 0), GALPI_CORO_OK);
  }
  Coro(const Coro&) = delete;
  ~Coro() { EXPECT_EQ(galpi_coro_destroy(handle), GALPI_CORO_OK); }

  galpi_coro_status resume() { return galpi_coro_resume(handle, &value); }

  std::function<void()> body;
  galpi_coro* handle = nullptr;
  void* value = this;
};

TEST(CoroApi, NullIsAValueLikeAnyOther) {
  Coro coro([] { EXPECT_EQ(galpi_coro_yield(nullptr), GALPI_CORO_OK); });
  EXPECT_EQ(coro.resume(), GALPI_CORO_OK);
  EXPECT_EQ(coro.value, nullptr);
  EXPECT_FALSE(galpi_coro_done(coro.handle));
  EXPECT_EQ(galpi_coro_resume(coro.handle, nullptr), GALPI_CORO_RETURNED);
  EXPECT_TRUE(galpi_coro_done(coro.handle));
  EXPECT_EQ(coro.resume(), GALPI_CORO_ERROR_FINISHED);
}

TEST(CoroApi, AYieldSuspendsTheInnermostAndNeitherCanBeResumedWhileItRuns) {
  int marker = 0;
  Coro outer([&] {
    Coro inner([&] {
      EXPECT_EQ(outer.resume(), GALPI_CORO_ERROR_RUNNING);
      EXPECT_EQ(inner.resume(), GALPI_CORO_ERROR_RUNNING);
      EXPECT_EQ(galpi_coro_destroy(outer.handle), GALPI_CORO_ERROR_RUNNING);
      galpi_coro_yield(&marker);
    });
    EXPECT_EQ(inner.resume(), GALPI_CORO_OK);
    EXPECT_EQ(inner.value, &marker);
  });
  EXPECT_EQ(outer.resume(), GALPI_CORO_RETURNED);
}

TEST(CoroApi, BadCallsGiveErrors) {
  const auto nothing = [](void* /*user*/) {};
  galpi_coro* coro = nullptr;
  EXPECT_EQ(galpi_coro_create(nullptr, nothing, nullptr, 0), GALPI_CORO_ERROR_ARGUMENT);
  EXPECT_EQ(galpi_coro_create(&coro, nullptr, nullptr, 0), GALPI_CORO_ERROR_ARGUMENT);
  EXPECT_EQ(galpi_coro_create(&coro, nothing, nullptr, SIZE_MAX), GALPI_CORO_ERROR_ARGUMENT);
  EXPECT_EQ(galpi_coro_resume(coro, nullptr), GALPI_CORO_ERROR_ARGUMENT);
  EXPECT_EQ(galpi_coro_destroy(coro), GALPI_CORO_OK);
  EXPECT_EQ(galpi_coro_yield(nullptr), GALPI_CORO_ERROR_OUTSIDE);
  EXPECT_EQ(Numbers([](auto& yield) { yield(galpi_coro_yield(nullptr)); }).resume(),
            GALPI_CORO_ERROR_OUTSIDE);
  EXPECT_THAT(galpi_coro_status_text(GALPI_CORO_ERROR_OUTSIDE), HasSubstr("outside"));
}

TEST(CoroApi, DestroyingGivesOneChanceToCleanUp) {
  std::vector<galpi_coro_status> statuses;
  Coro([&] {
    for (;;) statuses.push_back(galpi_coro_yield(nullptr));
  }).resume();
  EXPECT_THAT(statuses, ElementsAre(GALPI_CORO_CANCELLED));
  // This one gets the stack that was dropped.
  EXPECT_EQ(Numbers([](auto& yield) { bisect(1, 1000, yield); }).resume(), 1);
}

TEST(CoroApi, AnExceptionBecomesAStatusAndAReport) {
  const ErrorReports reports;
  Coro coro([] { throw std::runtime_error("not for C"); });
  EXPECT_EQ(coro.resume(), GALPI_CORO_ERROR_EXCEPTION);
  EXPECT_TRUE(galpi_coro_done(coro.handle));
  EXPECT_THAT(reports.messages(), ElementsAre("not for C"));
}

}  // namespace
}  // namespace galpi
