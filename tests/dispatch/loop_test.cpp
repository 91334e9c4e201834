// Dispatchers with no threads of their own.

#include <atomic>
#include <mutex>
#include <optional>
#include <thread>

#include <galpi/dispatch/main_binding.hpp>
#include <galpi/job/try_finally.hpp>
#include <galpi/time/timeout.hpp>

#include "support/runtime_test.hpp"

namespace galpi {
namespace {

TEST(RunBlocking, GivesAnyResultOrThrowsHowItEnded) {
  int number = 0;
  EXPECT_EQ(&run_blocking([&]() -> int& { return number; }), &number);
  EXPECT_EQ(*run_blocking(dispatchers::cpu(), give_after(1ms, std::make_unique<int>(2))), 2);
  EXPECT_THROW(run_blocking(fail_after(1ms, "bad")), std::runtime_error);
  EXPECT_THROW(run_blocking(unwind()), Cancelled);
}

TEST(RunBlocking, ANestedCallRunsOnlyWhatItWaitsFor) {
  EventLog log;
  run_blocking([&](Scope& scope) {
    scope.launch([&] { log.add("stranger"); });
    const Job awaited = scope.launch([&] { log.add("awaited"); });
    run_blocking(awaited.join());
    log.add("nested call returned");
  });
  EXPECT_EQ(log.events(), (Texts{"awaited", "nested call returned", "stranger"}));
}

TEST(RunBlocking, OutsideACoroutineItRunsTheWholeLoop) {
  const EventLoop loop;
  CoroutineScope scope(loop.dispatcher());
  const Job stranger = scope.launch([] {});
  run_blocking([] {});
  EXPECT_EQ(ending_of(stranger), "success");
}

TEST(RunBlocking, WorksOnTheOnlyThreadOfAPoolAndInsideUnconfined) {
  const ThreadPool pool(1);
  for (const Dispatcher& dispatcher : {pool.dispatcher(), dispatchers::unconfined()}) {
    const auto nested = [&] { return run_blocking(with_context(dispatcher, give_after(1ms, 1))); };
    EXPECT_EQ(run_blocking(dispatcher, nested), 1);
  }
}

TEST(RunBlocking, NamesAWaitFromInsideTheJob) {
  EXPECT_THAT(thrown_by([] { run_blocking([](Scope& scope) { scope.job().join_blocking(); }); }),
              names_misuse("inside that job"));
}

void block_for_ever_deeper() { run_blocking(block_for_ever_deeper); }

TEST(RunBlocking, NamesCallsThatPileUpOnOneThread) {
  EXPECT_THAT(thrown_by(block_for_ever_deeper), names_misuse("nested on one thread"));
}

TEST(EventLoop, FiresTimersWhileItsOwnCoroutinesKeepItBusy) {
  const auto spin = []() -> Task<> {
    for (;;) co_await yield();
  };
  EXPECT_FALSE(run_blocking(with_timeout_or_null(1ms, spin)));
}

TEST(EventLoop, FiresTimersWhileOtherThreadsKeepItBusy) {
  struct Reposted final : Runnable {
    void run() noexcept override {
      if (!is_done) std::jthread([this] { executor->dispatch(*this, DispatchReason::resumed); });
    }
    void on_rejected() noexcept override { is_done = true; }

    Executor* executor = nullptr;
    bool is_done = false;
  } reposted;
  run_blocking([&](Scope& scope) {
    reposted.executor = scope.context().executor();
    reposted.run();
    return delay(1ms);
  });
  EXPECT_TRUE(reposted.is_done);
}

TEST(EventLoop, ClosingItCancelsWhatIsQueuedDelayedOrComesLater) {
  std::optional<EventLoop> loop(std::in_place);
  CoroutineScope scope(loop->dispatcher());
  const Job delayed = scope.launch(CoroutineStart::undispatched, delay(1h));
  const Job queued = scope.launch([] { ADD_FAILURE(); });
  loop.reset();
  const Job late = scope.launch([] { ADD_FAILURE(); });
  EXPECT_EQ((Texts{ending_of(delayed), ending_of(queued), ending_of(late)}), Texts(3, "cancelled"));
}

Task<> log_after_a_delay(EventLog& log) {
  co_await delay(1ms);
  log.add("cleaned");
}

TEST(EventLoop, OneThatAnUnconfinedCoroutineClosesHasUnwoundItsOwnByThen) {
  EventLog log;
  CoroutineScope outer(dispatchers::unconfined());
  const auto close_a_loop = [&] {
    std::optional<EventLoop> loop(std::in_place);
    CoroutineScope scope(loop->dispatcher());
    const auto clean_up = [&] { return log_after_a_delay(log); };
    scope.launch(CoroutineStart::undispatched, try_finally(yield(), clean_up));
    loop.reset();
    log.add("closed");
  };
  outer.launch(close_a_loop).join_blocking();
  EXPECT_EQ(log.events(), (Texts{"cleaned", "closed"}));
}

TEST(EventLoop, ItsUnconfinedCloserRunsWhatItHasWokenThereButNoStranger) {
  EventLog log;
  CoroutineScope outer(dispatchers::unconfined());
  const CompletableDeferred<> closing;
  outer.launch([&]() -> Task<> {
    co_await closing.await();
    log.add("stranger");
  });
  std::optional<EventLoop> loop(std::in_place);
  CoroutineScope scope(loop->dispatcher().immediate());
  scope.launch(try_finally(await_cancellation(), [&] { return log_after_a_delay(log); }));
  const auto close = [&] {
    closing.complete();
    scope.cancel();
    loop.reset();
    log.add("closed");
  };
  outer.launch(close).join_blocking();
  EXPECT_EQ(log.events(), (Texts{"cleaned", "closed", "stranger"}));
}

TEST(Unconfined, ThatClosesAPoolFirstUnwindsWhatItHasCancelledThere) {
  EventLog log;
  ThreadPool pool(1);
  CoroutineScope scope(pool.dispatcher());
  scope.launch(CoroutineStart::undispatched, [&](Scope& inner) {
    const auto clean_up = [&] { return with_context(pool.dispatcher(), log_after_a_delay(log)); };
    inner.launch(dispatchers::unconfined(), try_finally(await_cancellation(), clean_up));
  });
  CoroutineScope outer(dispatchers::unconfined());
  outer.launch([&] { scope.cancel(), pool.close(), log.add("closed"); }).join_blocking();
  EXPECT_EQ(log.events(), (Texts{"cleaned", "closed"}));
}

// The loop ends with its timers' turn in its queue, which must not outlive it.
TEST(RunBlocking, InsideUnconfinedMayEndWhileATimerIsOverdue) {
  CoroutineScope outer(dispatchers::unconfined());
  const auto outlast_a_timer = []() -> Task<int> {
    co_await yield();
    std::this_thread::sleep_for(20ms);
    co_return 1;
  };
  const auto blocker = outer.async([&] { return run_blocking(outlast_a_timer); });
  blocker.join_blocking();
  EXPECT_EQ(blocker.get_completed(), 1);
}

TEST(EventLoopDeathTest, DestroyingItOnAnotherThreadIsNamed) {
  die_in_a_new_process();
  const auto misuse = [] {
    auto loop = std::make_unique<EventLoop>();
    std::jthread([&] { loop.reset(); }).join();
  };
  EXPECT_DEATH(misuse(), "destroyed on its own thread");
}

TEST(Main, IsTheNewestBindingThatIsAlive) {
  EXPECT_THAT(thrown_by(dispatchers::main), names_misuse("MainBinding"));
  const EventLoop loop;
  const MainBinding binding(loop.dispatcher());
  {
    const MainBinding inner(dispatchers::io());
    EXPECT_TRUE(dispatchers::main() == dispatchers::io());
  }
  const auto hop = [] { return with_context(dispatchers::main(), std::this_thread::get_id); };
  EXPECT_EQ(run_blocking(dispatchers::cpu(), hop), std::this_thread::get_id());
}

TEST(Unconfined, RunsInTheResumerAndQueuesWhatItResumesInTurn) {
  EventLog log;
  const CompletableDeferred<> first;
  const CompletableDeferred<> second;
  CoroutineScope scope(dispatchers::unconfined());
  scope.launch([&]() -> Task<> {
    co_await second.await();
    log.add("second");
  });
  scope.launch([&]() -> Task<> {
    co_await first.await();
    second.complete();
    log.add("first");
  });
  first.complete();
  EXPECT_EQ(log.events(), (Texts{"first", "second"}));
}

/// A GUI's loop, as a user would join it to galpi.
class ForeignLoop final : public Executor {
 public:
  void dispatch(Runnable& runnable, DispatchReason /*reason*/) noexcept override {
    std::unique_lock lock(mutex_);
    if (!is_closed_) return queue_.push(runnable);
    lock.unlock();
    reject(runnable);
  }
  [[nodiscard]] bool needs_calling_thread() const noexcept override {
    return thread_ == std::this_thread::get_id();
  }
  [[nodiscard]] std::string name() const override { return "gui"; }

  void run_until_completed(const Job& job) {
    block_until([&] {
      std::unique_lock lock(mutex_);
      Runnable* const next = queue_.pop();
      lock.unlock();
      if (next) next->run();
      return job.is_completed();
    });
  }
  void close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
  }

  ~ForeignLoop() override { const std::lock_guard wait_for_dispatchers(mutex_); }

 private:
  const std::thread::id thread_ = std::this_thread::get_id();
  std::mutex mutex_;
  RunQueue queue_;
  bool is_closed_ = false;
};

TEST(UsersDispatcher, GetsTimersForFreeAndCanRejectWork) {
  const auto loop = std::make_shared<ForeignLoop>();
  const Dispatcher gui(loop);
  CoroutineScope scope(gui);
  const auto thread = scope.async([]() -> Task<std::thread::id> {
    co_await delay(1ms);
    co_return std::this_thread::get_id();
  });
  loop->run_until_completed(thread);
  EXPECT_EQ(thread.get_completed(), std::this_thread::get_id());
  EXPECT_FALSE(gui.single_thread());
  EXPECT_EQ(run_blocking(gui, give_after(1ms, 1)), 1);
  EXPECT_EQ(run_blocking(with_context(gui, give_after(1ms, 2))), 2);
  loop->run_until_completed(scope.launch([] {}));
  loop->close();
  EXPECT_EQ(ending_of(scope.launch(yield())), "cancelled");
  EXPECT_THAT(thrown_by([] { return Dispatcher(nullptr); }), names_misuse("null"));
}

}  // namespace
}  // namespace galpi
