// configure() and shutdown().

#include <galpi/runtime/runtime.hpp>

#include <atomic>
#include <latch>
#include <mutex>
#include <optional>
#include <set>
#include <stdexcept>

#include <galpi/channel/channel.hpp>
#include <galpi/core/start_coroutine.hpp>
#include <galpi/job/interruptible.hpp>
#include <galpi/job/try_finally.hpp>

#include "support/on_exit.hpp"
#include "support/runtime_test.hpp"
#include "support/stress.hpp"

namespace galpi {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::atomic<int> live_threads = 0;

void count_this_thread(const std::string& /*name*/) {
  struct Counted {
    Counted() { ++live_threads; }
    ~Counted() { --live_threads; }
  };
  [[maybe_unused]] thread_local const Counted counted;
}

class Runtime : public testing::Test {
 protected:
  Runtime() {
    shutdown();
    configure({.on_thread_start = count_this_thread});
  }
  ~Runtime() override {
    shutdown();
    configure({});
  }

  std::vector<Dispatcher> own_dispatchers() {
    return {dispatchers::cpu(),
            dispatchers::io(),
            dispatchers::unconfined(),
            dispatchers::cpu().limited_parallelism(1),
            dispatchers::io().limited_parallelism(2),
            *dispatchers::cpu().single_thread(),
            pool_.emplace(2).dispatcher()};
  }

 private:
  std::optional<ThreadPool> pool_;
};

/// The most coroutines that `dispatcher` runs at once. It must let `expected` of them meet.
int width_of(const Dispatcher& dispatcher, int expected) {
  std::latch all_are_in(expected);
  std::atomic<int> arrived = 0;
  std::atomic<int> inside = 0;
  std::atomic<int> widest = 0;
  run_blocking([&](Scope& scope) {
    for (int count = 0; count < 4 * expected; ++count) {
      scope.launch(dispatcher, [&] {
        const int now = ++inside;
        for (int seen = widest; seen < now && !widest.compare_exchange_weak(seen, now);) {
        }
        if (arrived++ < expected) all_are_in.arrive_and_wait();
        std::this_thread::sleep_for(1ms);
        --inside;
      });
    }
  });
  return widest;
}

TEST_F(Runtime, ConfigureSetsTheSizesAgainAfterEachShutdown) {
  for (const int size : {5, 1, 3}) {
    const auto threads = static_cast<std::size_t>(size);
    configure({.cpu_threads = threads, .io_threads = threads + 1});
    EXPECT_EQ(width_of(dispatchers::cpu(), size), size);
    EXPECT_EQ(width_of(dispatchers::io(), size + 1), size + 1);
    shutdown();
  }
}

TEST_F(Runtime, AScopeMadeEarlierStartsNoThreadAndFollowsConfigure) {
  const CoroutineScope early;
  configure({.cpu_threads = 7});
  EXPECT_EQ(width_of(*early.context().dispatcher(), 7), 7);
}

TEST_F(Runtime, OneThreadOfCpuStaysUsableInAPoolOfAnotherSize) {
  configure({.cpu_threads = 3});
  static_cast<void>(dispatchers::cpu().single_thread());
  const Dispatcher second = *dispatchers::cpu().single_thread();
  shutdown();
  configure({.cpu_threads = 1});
  EXPECT_EQ(run_blocking(second, give_after(1ms, 42)), 42);
}

TEST_F(Runtime, AShutdownThatACleanupHoldsUpIsNamed) {
  const ErrorReports reports;
  const Channel<int> unread;
  CoroutineScope scope;
  scope.launch(CoroutineStart::undispatched, try_finally(await_cancellation(), unread.send(1)));
  std::thread rescuer([&] {
    block_until([&] { return !reports.messages().empty(); });
    EXPECT_EQ(unread.try_receive(), 1);
  });
  shutdown();
  rescuer.join();
  EXPECT_THAT(reports.messages(), ElementsAre(testing::AllOf(HasSubstr("shutdown(), waiting for"),
                                                             HasSubstr("room in a channel"))));
}

TEST_F(Runtime, ConfigureNamesItsMisuse) {
  EXPECT_THAT(thrown_by([] { configure({.cpu_threads = 4097}); }), names_misuse("at most 4096"));
  run_blocking(dispatchers::io(), [] {});
  EXPECT_THAT(thrown_by([] { configure({}); }), names_misuse("comes too late"));
}

TEST_F(Runtime, TheHookRunsFirstOnEachThreadAndItsErrorIsReported) {
  static thread_local bool is_prepared = false;
  const ErrorReports reports;
  std::mutex mutex;
  std::set<std::string> names;
  configure({.cpu_threads = 2, .on_thread_start = [&](const std::string& name) {
               is_prepared = true;
               const std::lock_guard lock(mutex);
               names.insert(name);
               if (name == "mine 0") throw std::runtime_error("hook");
             }});
  const ThreadPool pool(1, "mine");
  for (const Dispatcher& each : {dispatchers::cpu(), dispatchers::io(), pool.dispatcher()}) {
    run_blocking(each, delay(1ms));
    EXPECT_TRUE(run_blocking(each, [] { return is_prepared; })) << each.name();
  }
  shutdown();
  names.erase("galpi trimmer");
  EXPECT_THAT(names, ElementsAre("cpu 0", "cpu 1", "galpi timers", "io", "mine 0"));
  EXPECT_THAT(reports.messages(), ElementsAre("hook"));
}

TEST_F(Runtime, ShutdownUnwindsEverythingAndJoinsEveryThread) {
  CoroutineScope scope;
  const Channel<int> silent;
  std::atomic<int> cleaned = 0;
  int launched = 0;
  const auto cleanup = [&]() -> Task<> {
    co_await with_context(dispatchers::io(), delay(1ms));
    ++cleaned;
  };
  const auto spin = []() -> Task<> {
    for (;;) co_await yield();
  };
  const EventLoop loop;
  std::vector<Dispatcher> places = own_dispatchers();
  places.push_back(loop.dispatcher());
  for (const Dispatcher& place : places) {
    const auto launch = [&](auto body) {
      scope.launch(place, CoroutineStart::atomic, try_finally(std::move(body), cleanup));
      ++launched;
    };
    launch(delay(1h));
    launch([&]() -> Task<> { co_await silent.receive(); });
    if (!place.executor().is_unconfined()) launch(spin);
  }
  const Job lazy = scope.launch(CoroutineStart::lazy, [] {});
  shutdown();
  EXPECT_EQ(cleaned, launched);
  EXPECT_EQ(ending_of(lazy), "cancelled");
  EXPECT_THAT(scope.job().children(), IsEmpty());
  EXPECT_EQ(live_threads, 0);
}

TEST_F(Runtime, WhatWasMadeBeforeShutdownWorksAfterIt) {
  CoroutineScope scope;
  for (const Dispatcher& place : own_dispatchers()) {
    shutdown();
    EXPECT_EQ(live_threads, 0);
    const Deferred<int> answer = scope.async(place, give_after(1ms, 42));
    answer.join_blocking();
    EXPECT_EQ(answer.get_completed(), 42) << place.name();
  }
}

TEST_F(Runtime, ShutdownRunsTheCleanupsOnItsOwnLoopSideBySide) {
  constexpr int count = 100;
  const EventLoop loop;
  CoroutineScope scope(loop.dispatcher());
  int begun = 0;
  int begun_when_one_ended = 0;
  const auto clean_up = [&]() -> Task<> {
    ++begun;
    co_await delay(1ms);
    if (begun_when_one_ended == 0) begun_when_one_ended = begun;
  };
  for (int index = 0; index < count; ++index) {
    scope.launch(CoroutineStart::undispatched, try_finally(await_cancellation(), clean_up));
  }
  shutdown();
  EXPECT_EQ(begun_when_one_ended, count);
}

TEST_F(Runtime, ShutdownSeesOutWhatACleanupLaunches) {
  CoroutineScope scope;
  Job late;
  scope.launch(CoroutineStart::undispatched,
               try_finally(await_cancellation(), [&] { late = scope.launch(delay(1h)); }));
  shutdown();
  EXPECT_EQ(ending_of(late), "cancelled");
}

TEST_F(Runtime, ShutdownInterruptsABlockingCallAndAnotherThreadsWait) {
  std::latch is_blocked(1);
  std::string ending;
  std::thread other([&] {
    ending = thrown_by([&] {
      run_blocking(run_interruptible(dispatchers::io(), [&](const auto& stop) {
        is_blocked.count_down();
        block_until([&] { return stop.stop_requested(); });
      }));
    });
  });
  is_blocked.wait();
  shutdown();
  other.join();
  EXPECT_THAT(ending, HasSubstr(is_portable ? "unknown" : "Cancelled"));
  EXPECT_EQ(live_threads, 0);
}

TEST_F(Runtime, ShutdownCancelsACoroutineThatHasNoJob) {
  const auto tick = []() -> Task<> {
    for (;;) co_await delay(1ms);
  };
  std::string ending;
  start_coroutine(tick(), Continuation<void>(dispatchers::cpu(), [&](const Result<>& result) {
                    ending = ending_of(result);
                  }));
  shutdown();
  EXPECT_EQ(ending, "cancelled");
  EXPECT_EQ(live_threads, 0);
}

TEST_F(Runtime, ShutdownFromACoroutineIsNamed) {
  for (const Context& place : {Context(), Context(dispatchers::cpu())}) {
    EXPECT_THAT(run_blocking(place, [] { return thrown_by(shutdown); }),
                names_misuse("shutdown() cannot be called from a coroutine"));
  }
}

TEST_F(Runtime, WorkThatRacesWithShutdownRunsOrIsCancelled) {
  const ErrorReports reports;
  const std::vector<Dispatcher> places = own_dispatchers();
  std::atomic<bool> is_done = false;
  std::thread closer([&] {
    while (!is_done) shutdown();
  });
  CoroutineScope scope;
  for (int round = stress_rounds(100); round > 0; --round) {
    for (const Dispatcher& place : places) {
      const Job job = scope.launch(place, delay(round % 2 * 10us));
      job.join_blocking();
      EXPECT_FALSE(job.outcome()->is_failure());
    }
  }
  is_done = true;
  closer.join();
  EXPECT_THAT(reports.messages(), IsEmpty());
}

}  // namespace
}  // namespace galpi
