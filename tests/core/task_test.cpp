#include <coroutine>
#include <memory>
#include <optional>
#include <utility>

#include "support/joining_thread.hpp"
#include "support/runtime_test.hpp"

namespace galpi {
namespace {

Task<int&> same(int& number) { co_return number; }

Task<> hold_until_cancelled(EventLog& log, const char* name, Task<> inner) {
  const auto guard = log.on_exit(name);
  co_await inner;
}

TEST(Task, DoesNothingUntilAwaitedAndOwnsItsParameters) {
  LiveCounter counter;
  bool ran = false;
  const auto body = [&](Tracked /*parameter*/) -> Task<> {
    ran = true;
    co_return;
  };
  Task<> task = body(Tracked(counter));
  EXPECT_GE(counter.live(), 1);
  task = {};
  EXPECT_FALSE(ran);
  EXPECT_EQ(counter.live(), 0);
}

TEST(Task, GivesVoidMoveOnlyAndReferenceResults) {
  int number = 1;
  run_test([&]() -> Task<> {
    co_await Task<>(delay(1s));
    const std::unique_ptr<int> owned = co_await give_after(1s, std::make_unique<int>(7));
    EXPECT_EQ(*owned, 7);
    int& alias = co_await same(number);
    EXPECT_EQ(&alias, &number);
  });
}

TEST(Task, ThrowsItsErrorInTheCallerAndDestroysAValueThatADestructorSpoils) {
  struct Spoiler {
    ~Spoiler() noexcept(false) { throw std::runtime_error("spoiled"); }
  };
  LiveCounter counter;
  const auto spoiled = [&]() -> Task<Tracked> {
    const Spoiler spoiler;
    co_return Tracked(counter);
  };
  EXPECT_EQ(thrown_by([&] { run_test([&]() -> Task<> { co_await spoiled(); }); }),
            described("spoiled"));
  EXPECT_EQ(counter.live(), 0);
}

TEST(Task, AwaitingItTwiceIsNamed) {
  const auto twice = []() -> Task<> {
    Task<int> task = give_after(1s, 1);
    co_await task;
    EXPECT_FALSE(task.valid());
    co_await task;
  };
  EXPECT_THAT(thrown_by([&] { run_test(twice); }), names_misuse("this Task is empty"));
  EXPECT_THAT(thrown_by([] { run_blocking(Task<>()); }), names_misuse("this Task is empty"));
}

TEST(Unwinding, DestroysFramesInnermostFirstOnTheirOwnTurnAndNoCatchSeesIt) {
  EventLog log;
  run_test([&](TestScope& test) -> Task<> {
    const Job job = test.launch([&]() -> Task<> {
      try {
        co_await hold_until_cancelled(log, "outer", hold_until_cancelled(log, "inner", delay(1h)));
      } catch (...) {
        log.add("caught");
      }
      log.add("went on");
    });
    co_await yield();
    job.cancel();
    log.add("cancel returned");
  });
  EXPECT_EQ(log.events(), (Texts{"cancel returned", "inner", "outer"}));
}

TEST(Unwinding, RaisesUncaughtExceptionsByOne) {
  std::vector<int> counts;
  const auto guarded = [&](Duration wait) -> Task<> {
    const OnExit guard([&] { counts.push_back(std::uncaught_exceptions()); });
    co_await delay(wait);
  };
  run_test([&](TestScope& test) -> Task<> {
    const Job job = test.launch(guarded(1h));
    co_await guarded(1s);
    co_await job.cancel_and_join();
    counts.push_back(std::uncaught_exceptions());
  });
  EXPECT_EQ(counts, (std::vector{0, 1, 0}));
}

TEST(Unwinding, ACoroutineRunInlineFromADestructorHasItsOwnCount) {
  std::vector<int> counts;
  const auto note = [&] { counts.push_back(std::uncaught_exceptions()); };
  const auto guarded = [&](bool unwinds) -> Task<> {
    const OnExit guard(note);
    if (unwinds) co_await unwind();
  };
  run_test([&](TestScope& test) -> Task<> {
    const auto run_inline = [&] {
      test.launch(CoroutineStart::undispatched, guarded(false));
      test.launch(CoroutineStart::undispatched, guarded(true));
      note();
    };
    co_await test
        .launch([&]() -> Task<> {
          const OnExit guard(run_inline);
          co_await unwind();
        })
        .join();
    static_cast<void>(thrown_by([&] {
      const OnExit guard(run_inline);
      throw std::runtime_error("real");
    }));
  });
  // Standard C++ cannot hide the thread's count, so there the coroutine's adds to it.
  const int outer = is_portable ? 1 : 0;
  EXPECT_EQ(counts, (std::vector{outer, outer + 1, 1, outer, outer + 1, 1}));
}

TEST(Unwinding, ACoroutineRunInsideAHandlerDoesNotSeeItsException) {
  try {
    throw std::runtime_error("outside");
  } catch (...) {
    const bool sees_it = run_blocking([] { return static_cast<bool>(std::current_exception()); });
    EXPECT_EQ(sees_it, is_portable);  // Standard C++ cannot hide it.
    EXPECT_EQ(message_of(std::current_exception()), "outside");
  }
}

TEST(Unwinding, CancelledThrownByPlainCodeUnwindsTheCallers) {
  static_assert(!std::is_base_of_v<std::exception, Cancelled>);
  const auto plain = []() -> Task<> {
    throw Cancelled();
    co_return;
  };
  const auto caller = [&]() -> Task<> {
    try {
      co_await plain();
    } catch (...) {
      ADD_FAILURE() << "caught";
    }
  };
  EXPECT_THROW(run_blocking(caller), Cancelled);
}

/// Another library's awaiter. `Suspend` decides the form of its await_suspend.
template <class Suspend>
class Foreign {
 public:
  explicit Foreign(Suspend suspend, bool is_ready = false)
      : suspend_(suspend), is_ready_(is_ready) {}

  [[nodiscard]] bool await_ready() const { return is_ready_; }
  auto await_suspend(std::coroutine_handle<> handle) { return suspend_(handle); }
  static int await_resume() { return 7; }

 private:
  Suspend suspend_;
  bool is_ready_;
};

constexpr auto decline = [](std::coroutine_handle<> /*handle*/) { return false; };

struct WithMemberOperator {
  auto operator co_await() const { return Foreign(decline); }
};
struct WithFreeOperator {};
auto operator co_await(WithFreeOperator /*awaitable*/) { return Foreign(decline); }

TEST(ForeignAwaitable, WorksInEveryForm) {
  using Handle = std::coroutine_handle<>;
  const int sum = run_blocking([]() -> Task<int> {
    int total = co_await Foreign([](Handle /*handle*/) { ADD_FAILURE(); }, true);
    total += co_await Foreign([](Handle handle) { handle.resume(); });
    total += co_await Foreign(decline);
    total += co_await Foreign([](Handle handle) { return handle.resume(), true; });
    total += co_await Foreign([](Handle handle) { return handle; });
    total += co_await Foreign([](Handle handle) { return handle.resume(), std::noop_coroutine(); });
    total += co_await WithMemberOperator();
    total += co_await WithFreeOperator();
    Foreign named(decline);
    total += co_await named;
    co_await std::suspend_never();
    co_return total;
  });
  EXPECT_EQ(sum, 9 * 7);
}

TEST(ForeignAwaitable, ComesBackOnTheCallersDispatcher) {
  std::optional<JoiningThread> other;
  const auto thread = run_blocking([&]() -> Task<std::thread::id> {
    co_await Foreign([&](std::coroutine_handle<> handle) { other.emplace(handle); });
    co_return std::this_thread::get_id();
  });
  EXPECT_EQ(thread, std::this_thread::get_id());
}

TEST(ForeignAwaitable, CannotBeCancelledAndKeepsTheFrame) {
  EventLog log;
  std::coroutine_handle<> kept;
  run_test([&](TestScope& test) -> Task<> {
    const Job job = test.launch([&]() -> Task<> {
      const auto guard = log.on_exit("frame gone");
      co_await Foreign([&](std::coroutine_handle<> handle) { kept = handle; });
      log.add("resumed");
      co_await ensure_active();
      log.add("never");
    });
    co_await yield();
    job.cancel();
    co_await delay(1h);
    log.add("waited");
    kept.resume();
  });
  EXPECT_EQ(log.events(), (Texts{"waited", "resumed", "frame gone"}));
}

TEST(ForeignAwaitable, ThatThrowsOrDestroysItsHandleGivesAnError) {
  using Handle = std::coroutine_handle<>;
  run_test([]() -> Task<> {
    const auto thrown =
        co_await outcome_of(Foreign([](Handle /*handle*/) { throw std::runtime_error("no"); }));
    EXPECT_EQ(ending_of(thrown), "no");
    const auto dropped = co_await outcome_of(Foreign([](Handle handle) { handle.destroy(); }));
    EXPECT_THAT(describe_error(dropped.error()),
                HasSubstr(name_of_type<Abandoned>("galpi::Abandoned")));
  });
}

/// A user's own operation, ended by hand.
class Gate final : public Waiter {
 public:
  Gate(EventLog& log, WaitMode mode) : log_(log), mode_(mode) {}

  bool suspend(Caller caller) {
    bind(caller);
    return wait(mode_);
  }
  void resume() { log_.add("resumed"); }

 private:
  void on_cancel() noexcept override {
    log_.add("on_cancel");
    commit(Resumption::cancelled);
  }
  void on_lost() noexcept override { log_.add("on_lost"); }

  EventLog& log_;
  WaitMode mode_;
};

Task<> pass(Gate& gate) { co_await gate; }

TEST(Waiter, ASuccessIsLostToCancellationUnlessItIsUnchecked) {
  EventLog log;
  run_test([&](TestScope& test) -> Task<> {
    for (const Resumption how : {Resumption::checked, Resumption::unchecked}) {
      Gate gate(log, WaitMode::cancellable);
      const Job job = test.launch(CoroutineStart::undispatched, pass(gate));
      EXPECT_TRUE(gate.claim());
      EXPECT_FALSE(gate.claim());
      job.cancel();
      gate.commit(how);
      test.run_current();
    }
    co_return;
  });
  EXPECT_EQ(log.events(), (Texts{"on_lost", "resumed"}));
}

TEST(Waiter, ItsModeSaysHowACancelledCallerGoesOn) {
  EventLog log;
  run_test([&](TestScope& test) -> Task<> {
    CoroutineScope cancelled(test.dispatcher());
    cancelled.cancel();
    Gate at_once(log, WaitMode::cancellable);
    Gate queued(log, WaitMode::cancellable_queued);
    Gate never(log, WaitMode::uninterruptible);
    EXPECT_TRUE(cancelled.launch(CoroutineStart::undispatched, pass(at_once)).is_completed());
    EXPECT_FALSE(cancelled.launch(CoroutineStart::undispatched, pass(queued)).is_completed());
    cancelled.launch(CoroutineStart::undispatched, pass(never));
    EXPECT_FALSE(queued.claim());
    EXPECT_TRUE(never.claim());
    never.commit();
    co_await yield();
  });
  EXPECT_EQ(log.events(), (Texts{"on_cancel", "on_cancel", "resumed"}));
}

}  // namespace
}  // namespace galpi
