// Loops whose operations never have to wait. Most of these tests pass by ending.

#include <atomic>
#include <coroutine>
#include <map>
#include <memory>
#include <ranges>

#include <galpi/fiber.hpp>

#include "places.hpp"

namespace galpi::budget_tests {
namespace {

using testing::ElementsAre;
using Clock = std::chrono::steady_clock;

template <class Round>
Task<> forever(Round round) {
  for (;;) static_cast<void>(co_await round());
}

Task<> nothing() { co_return; }

Task<> await_errors_of(CompletableDeferred<> ended) {
  for (long errors = 0;;) {
    try {
      co_await ended.await();
    } catch (const std::exception&) {
      ++errors;
    }
    EXPECT_GT(errors, 0);
  }
}

Flow<int> ones() {
  return flow<int>([](FlowCollector<int>& out) { return forever([&out] { return out.emit(1); }); });
}

/// A user's operation, which takes a coin at once and can put it back.
class TakeCoin final : private Waiter {
 public:
  explicit TakeCoin(long& purse) noexcept : purse_(purse) {}

  bool suspend(Caller caller) noexcept {
    --purse_;
    return caller.carry_on(*this);
  }
  static void resume() noexcept {}

 private:
  void on_lost() noexcept override { ++purse_; }

  long& purse_;
};

std::map<std::string, Task<> (*)(Scope&)> endless_loops() {
  return {
      {"ensure_active", [](Scope&) { return forever([] { return ensure_active(); }); }},
      {"delay of zero", [](Scope&) { return forever([] { return delay(0ms); }); }},
      {"conflated send",
       [](Scope&) { return forever([all = Channel<int>::conflated()] { return all.send(1); }); }},
      {"next of a closed channel",
       [](Scope&) {
         const Channel<int> closed;
         closed.close();
         return forever([closed] { return closed.next(); });
       }},
      {"select",
       [](Scope&) {
         const Channel<int> closed;
         closed.close();
         return forever([closed] { return select(on_next(closed, [](auto) {})); });
       }},
      {"free mutex",
       [](Scope&) { return forever([free = std::make_shared<Mutex>()] { return free->lock(); }); }},
      {"join", [](Scope& in) { return forever([job = in.launch([] {})] { return job.join(); }); }},
      {"await",
       [](Scope& in) {
         return forever([one = in.async([] { return 1; })] { return one.await(); });
       }},
      {"await of a failure",
       [](Scope&) -> Task<> {
         const CompletableDeferred<> failed;
         failed.complete_exceptionally(std::make_exception_ptr(std::runtime_error("failed")));
         return await_errors_of(failed);
       }},
      {"await of a cancelled job",
       [](Scope&) -> Task<> {
         const CompletableDeferred<> cancelled;
         cancelled.cancel();
         return await_errors_of(cancelled);
       }},
      {"await_all",
       [](Scope& in) {
         return forever([one = in.async([] { return 1; })] { return await_all(one, one); });
       }},
      {"scope", [](Scope&) { return forever([] { return coroutine_scope(nothing()); }); }},
      {"timeout", [](Scope&) { return forever([] { return with_timeout(1h, nothing()); }); }},
      {"timeout of zero",
       [](Scope&) { return forever([] { return with_timeout_or_null(0ms, nothing()); }); }},
      {"continuation",
       [](Scope&) {
         return forever([] {
           return suspend_cancellable_coroutine<void>([](const auto& then) { then.resume(); });
         });
       }},
      {"shared emit",
       [](Scope&) { return forever([all = MutableSharedFlow<int>()] { return all.emit(1); }); }},
      {"shared collect",
       [](Scope&) -> Task<> {
         const MutableSharedFlow<int> all(1);
         all.try_emit(1);
         const auto emit_again = [all](int) { all.try_emit(1); };
         return all | flows::collect(emit_again);
       }},
      {"state collect",
       [](Scope&) -> Task<> {
         const MutableStateFlow<int> state(0);
         const auto flip = [state](int seen) { state.set(1 - seen); };
         return state | flows::collect(flip);
       }},
      {"flow builder", [](Scope&) -> Task<> { return ones() | flows::collect(); }},
      {"suspending collector",
       [](Scope&) -> Task<> { return ones() | flows::collect([](int) { return nothing(); }); }},
      {"fused range",
       [](Scope&) -> Task<> { return as_flow(std::views::iota(0ULL)) | flows::collect(); }},
      {"short flows", [](Scope&) { return forever([] { return flow_of(1) | flows::collect(); }); }},
      {"empty flows",
       [](Scope&) { return forever([] { return flow_of<int>() | flows::collect(); }); }},
      {"empty ranges",
       [](Scope&) {
         return forever([] { return as_flow(std::views::iota(0, 0)) | flows::collect(); });
       }},
      {"fiber",
       [](Scope&) -> Task<> {
         co_await in_fiber(FiberOptions{.may_migrate = true}, [] {
           for (Mutex free;;) static_cast<void>(this_fiber::await(free.lock()));
         });
       }},
      {"every other operation shielded",
       [](Scope&) -> Task<> {
         for (;;) {
           co_await delay(0ms);
           co_await non_cancellable(nothing());
         }
       }},
  };
}

/// Another library's awaitable, which is always ready and gives the next number.
struct NextNumber : std::suspend_never {
  explicit NextNumber(long& counter) noexcept : next(counter) {}
  [[nodiscard]] std::unique_ptr<long> await_resume() const {
    return std::make_unique<long>(next++);
  }

  long& next;
};

/// Its first rounds are quick, and lengthen the stride between looks at the clock.
struct Slowdown {
  void step() {
    if (++rounds > quick_rounds) std::this_thread::sleep_for(12ms);
  }
  [[nodiscard]] int slow_rounds() const { return rounds - quick_rounds; }

  int quick_rounds;
  int rounds = 0;
};

class Budget : public InPlace {};
INSTANTIATE_TEST_SUITE_P(In, Budget,
                         testing::Values("loop", "cpu", "pool_of_one", "view", "foreign", "asio",
                                         "unconfined"),
                         name_of_place);

TEST_P(Budget, ATimeoutEndsEveryLoopThatAwaits) {
  for (const auto& [name, loop] : endless_loops()) {
    bool in_time = true;
    run([&, body = loop]() -> Task<> { in_time = co_await with_timeout_or_null(2ms, body); });
    EXPECT_FALSE(in_time) << name;
  }
}

TEST_P(Budget, SoDoesOneInsideABlockingCall) {
  run([] { EXPECT_FALSE(run_blocking(with_timeout_or_null(2ms, ones() | flows::collect()))); });
}

TEST(BudgetOnLoop, OthersGetTheirTurnBesideEveryLoop) {
  for (const auto& [name, loop] : endless_loops()) {
    run_blocking([body = loop](Scope& scope) -> Task<> {
      const Job busy = scope.launch(CoroutineStart::undispatched, body);
      co_await yield();
      co_await delay(1ms);
      co_await busy.cancel_and_join();
    });
  }
}

TEST(BudgetOnLoop, AFewSlowOperationsMeetATimeout) {
  int rounds = 0;
  run_blocking(with_timeout_or_null(50ms, [&]() -> Task<> {
    for (;; ++rounds) {
      std::this_thread::sleep_for(12ms);
      co_await ensure_active();
    }
  }));
  EXPECT_LT(rounds, 10);
}

TEST(BudgetOnLoop, SoDoAFewSlowElementsOfAFusedFlow) {
  int elements = 0;
  const auto work = [&](int) {
    ++elements;
    std::this_thread::sleep_for(12ms);
  };
  run_blocking(with_timeout_or_null(50ms, as_flow(std::views::iota(0)) | flows::collect(work)));
  EXPECT_LT(elements, 10);
}

TEST(BudgetOnLoop, SlowOperationsAfterQuickOnesMeetATimeout) {
  for (const int quick_rounds : {1000, 1020, 1040}) {
    Slowdown work{quick_rounds};
    run_blocking(with_timeout_or_null(10ms, [&]() -> Task<> {
      for (;; work.step()) co_await delay(0ms);
    }));
    EXPECT_LE(work.slow_rounds(), 10);
  }
}

TEST(BudgetOnLoop, SoDoTheyIfItStartsAfterTheQuickOnes) {
  for (const int quick_rounds : {1000, 1020, 1040}) {
    Slowdown work{0};
    run_blocking([&]() -> Task<> {
      for (int round = 0; round < quick_rounds; ++round) co_await delay(0ms);
      co_await with_timeout_or_null(10ms, [&]() -> Task<> {
        for (;; work.step()) co_await delay(0ms);
      });
    });
    EXPECT_LE(work.slow_rounds(), 10);
  }
}

TEST(BudgetOnLoop, SoDoSlowElementsAfterQuickOnes) {
  for (const Flow<int>& source : {Flow<int>(as_flow(std::views::iota(0))), ones()}) {
    Slowdown work{5000};
    run_blocking(with_timeout_or_null(10ms, source | flows::collect([&](int) { work.step(); })));
    EXPECT_LE(work.slow_rounds(), 20);
  }
}

TEST(BudgetOnLoop, EnsureActiveNoticesSlowStepsAtOnce) {
  for (const int quick_rounds : {1000, 1020, 1040}) {
    Slowdown work{quick_rounds};
    run_blocking([&](Scope& scope) -> Task<> {
      for (; work.slow_rounds() < 0; work.step()) co_await ensure_active();
      const Job other = scope.launch([] {});
      for (; !other.is_completed(); work.step()) co_await ensure_active();
    });
    EXPECT_LE(work.slow_rounds(), 7);
  }
}

TEST(BudgetOnLoop, SoDoesAnyOperationOfACancelledCoroutine) {
  for (const int quick_rounds : {1000, 1020, 1040}) {
    Slowdown work{quick_rounds};
    run_blocking([&](Scope& scope) {
      scope.launch([&](Scope& own) -> Task<> {
        for (;; work.step()) {
          if (work.slow_rounds() == 0) own.cancel();
          co_await delay(0ms);
        }
      });
    });
    EXPECT_LE(work.slow_rounds(), 7);
  }
}

TEST(BudgetOnLoop, ACancelledLoopEndsThoughItCannotUnwindAfterItsSlowStep) {
  run_blocking(with_timeout_or_null(2ms, []() -> Task<> {
    for (;;) {
      for (int round = 0; round < 30; ++round) co_await delay(0ms);
      std::this_thread::sleep_for(5ms);
      co_await non_cancellable(nothing());
    }
  }));
}

TEST(BudgetOnLoop, ReadyForeignAwaitablesGiveWayAndLoseNoValue) {
  long next = 0;
  long wrong = 0;
  run_blocking([&](Scope& scope) -> Task<> {
    const Job first = scope.launch([] {});
    while (!first.is_completed()) co_await std::suspend_never();
    const Job second = scope.launch([] {});
    for (long expected = 0; !second.is_completed(); ++expected) {
      const std::unique_ptr<long> number = co_await NextNumber(next);
      wrong += *number != expected || next != expected + 1 ? 1 : 0;
    }
  });
  EXPECT_EQ(wrong, 0);
}

TEST(BudgetOnLoop, AShortTurnKeepsItsOrderThoughItsThreadIsHeldUp) {
  EventLog log;
  run_blocking([&](Scope& scope) -> Task<> {
    scope.launch([&] { log.add("other"); });
    for (int round = 0; round < 10; ++round) {
      if (round == 4) std::this_thread::sleep_for(30ms);
      co_await ensure_active();
    }
    log.add("loop");
  });
  EXPECT_THAT(log.events(), ElementsAre("loop", "other"));
}

TEST(BudgetOnLoop, AFlowLosesAndRepeatsNoElementWhenItGivesWay) {
  const Flow<long> range = as_flow(std::views::iota(0L));
  const Flow<long> built = flow<long>([](FlowCollector<long>& out) -> Task<> {
    for (long next = 0;; ++next) co_await out.emit(next);
  });
  for (const Flow<long>& source : {range, built}) {
    long expected = 0;
    long wrong = 0;
    run_blocking([&](Scope& scope) -> Task<> {
      const auto check = [&](long element) { wrong += element != expected++ ? 1 : 0; };
      const Job busy = scope.launch(source | flows::collect(check));
      for (int turn = 0; turn < 4; ++turn) co_await yield();
      co_await busy.cancel_and_join();
    });
    EXPECT_GT(expected, 0);
    EXPECT_EQ(wrong, 0);
  }
}

/// Cancels `body` where it first gives way.
template <class B>
void cancel_as_it_gives_way(B body) {
  run_blocking([&](Scope& scope) -> Task<> {
    const Job busy = scope.launch(std::move(body));
    co_await yield();
    co_await busy.cancel_and_join();
  });
}

TEST(BudgetOnLoop, AReceiverThatUnwindsGivesItsElementBack) {
  for (const bool selects : {false, true}) {
    const Channel<int> channel(1);
    ASSERT_EQ(channel.try_send(7), ChannelStatus::ok);
    const auto refill = [&](int element) { static_cast<void>(channel.try_send(int{element})); };
    cancel_as_it_gives_way([&]() -> Task<> {
      while (selects) co_await select(on_receive(channel, refill));
      for (;;) refill(co_await channel.receive());
    });
    channel.close();
    EXPECT_THAT(run_blocking(as_flow(channel) | flows::to_vector()), ElementsAre(7));
  }
}

Generator<int> counted_ones(long& taken) {
  for (;;) {
    ++taken;
    co_yield 1;
  }
}

TEST(BudgetOnLoop, AFlowGivesWayWithNoElementOnItsWay) {
  using Stage = Flow<int> (*)(Flow<int>);
  const std::map<std::string, Stage> stages{
      {"none", [](Flow<int> source) { return source; }},
      {"transform",
       [](Flow<int> source) -> Flow<int> {
         const auto pass = [](FlowCollector<int>& out, int one) { return out.emit(one); };
         return std::move(source) | flows::transform<int>(pass);
       }},
      {"flat_map_concat", [](Flow<int> source) -> Flow<int> {
         return std::move(source) | flows::flat_map_concat([](int one) { return flow_of(one); });
       }}};
  for (const auto& [name, stage] : stages) {
    for (int round = 0; round < 8; ++round) {
      long taken = 0;
      long collected = 0;
      const Flow<int> source = stage(as_flow(counted_ones(taken)));
      const auto count = [&](int) { ++collected; };
      const auto count_in_task = [&](int) -> Task<> {
        ++collected;
        co_return;
      };
      if (round % 2 == 0) {
        cancel_as_it_gives_way(source | flows::collect(count));
      } else {
        cancel_as_it_gives_way(source | flows::collect(count_in_task));
      }
      EXPECT_EQ(collected, taken) << name;
    }
  }
}

TEST(BudgetOnLoop, AUsersOperationGivesItsValueBack) {
  long purse = 0;
  cancel_as_it_gives_way([&]() -> Task<> {
    for (;; ++purse) co_await TakeCoin(purse);
  });
  EXPECT_EQ(purse, 0);
}

TEST(BudgetOnLoop, ALockIsNotHeldWhileItsTakerGivesWay) {
  Mutex mutex;
  run_blocking([&](Scope& scope) -> Task<> {
    const Job busy = scope.launch(forever([&] { return mutex.lock(); }));
    for (int turn = 0; turn < 3; ++turn) {
      co_await yield();
      EXPECT_TRUE(mutex.try_lock());
    }
    co_await busy.cancel_and_join();
  });
  EXPECT_TRUE(mutex.try_lock());
}

TEST(BudgetOnLoop, ACleanupGivesWayButIsNotCutShort) {
  bool has_other_run = false;
  bool has_ended = false;
  run_blocking([&](Scope& scope) -> Task<> {
    const auto cleanup = [&]() -> Task<> {
      while (!has_other_run) co_await delay(0ms);
      has_ended = true;
    };
    const Job job = scope.launch(CoroutineStart::undispatched, try_finally(delay(1h), cleanup));
    job.cancel();
    co_await yield();
    has_other_run = true;
    co_await job.join();
  });
  EXPECT_TRUE(has_ended);
}

TEST(BudgetInVirtualTime, NothingGivesWay) {
  for (const bool is_unconfined : {false, true}) {
    EventLog log;
    run_test([&](TestScope& test) -> Task<> {
      const Context context = is_unconfined ? dispatchers::unconfined() : Context();
      const auto body = [&](Scope& scope) -> Task<> {
        scope.launch([&] { log.add("other"); });
        for (const auto end = Clock::now() + 150ms; Clock::now() < end;) co_await ensure_active();
        log.add("loop");
      };
      co_await test.launch(context, body).join();
    });
    EXPECT_THAT(log.events(), ElementsAre("loop", "other"));
  }
}

TEST(BudgetInVirtualTime, ACancelledLoopEndsAllTheSame) {
  run_test([](TestScope& test) {
    test.launch([](Scope& scope) {
      scope.cancel();
      return forever([] { return delay(0ms); });
    });
  });
}

}  // namespace
}  // namespace galpi::budget_tests
