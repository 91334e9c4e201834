// Blocking calls inside coroutines, thread-local values, and closing.

#include <atomic>
#include <mutex>

#include <galpi/fiber.hpp>
#include <galpi/select/job_clauses.hpp>
#include <galpi/select/select.hpp>

#include "places.hpp"

namespace galpi::testing_support {
namespace {

int& user() {
  thread_local int id = 0;
  return id;
}

TEST_P(Everywhere, AWaitUnderALockMayNeedTheCallersDispatcher) {
  std::mutex mutex;
  int sum = 0;
  run([&](Scope& scope) {
    for (int count = 0; count < 80; ++count) {
      scope.launch([&](Scope& own) {
        const std::lock_guard lock(mutex);
        own.launch(delay(1us)).join_blocking();
        ++sum;
      });
    }
  });
  EXPECT_EQ(sum, 80);
}

TEST_P(Everywhere, RunBlockingUnderALockOnlyMakesOthersWait) {
  std::mutex mutex;
  int sum = 0;
  run([&](Scope& scope) {
    for (int count = 0; count < 16; ++count) {
      scope.launch([&] {
        const std::lock_guard lock(mutex);
        sum += run_blocking(give_after(1ms, 1));
      });
    }
  });
  EXPECT_EQ(sum, 16);
}

TEST_P(Everywhere, ABlockingCallRunsWhatItLaunchesAndAwaits) {
  const auto ask = [](const Context& context) -> Task<int> {
    const Channel<int> answers;
    const Owner helper(context, answers.send(1), CoroutineStart::dispatched);
    co_return co_await answers.receive();
  };
  run([&](Scope& scope) {
    const auto two = scope.async(give_after(1ms, 2));
    const auto three = scope.async(give_after(1ms, 3));
    const auto four = scope.async(give_after(1ms, 4));
    EXPECT_EQ(run_blocking(ask(scope.context())), 1);
    EXPECT_EQ(run_blocking(await_all(two, three)), std::tuple(2, 3));
    EXPECT_EQ(run_blocking(select(on_await(four, std::identity()))), 4);
    EXPECT_EQ(run_blocking(with_context(scope.context(), give_after(1ms, 5))), 5);
  });
}

TEST_P(Serially, JoinBlockingRunsNoStranger) {
  run([&](Scope& scope) {
    scope.launch([&] { log.add("stranger"); });
    scope.launch(try_finally(delay(1ms), [&] { log.add("awaited"); })).join_blocking();
    log.add("returned");
  });
  EXPECT_EQ(log.events(), (Texts{"awaited", "returned", "stranger"}));
}

class OnPool : public InPlace {};

TEST_P(OnPool, ItGoesOnWhenAllItsThreadsAreBlocked) {
  constexpr int callers = 100;
  const CompletableDeferred<> release;
  std::atomic<int> blocked = 0;
  run([&](Scope& scope) {
    for (int count = 0; count < callers; ++count) {
      scope.launch([&] {
        if (++blocked == callers) scope.launch([&] { release.complete(); });
        release.join_blocking();
      });
    }
  });
  EXPECT_EQ(blocked, callers);
}

INSTANTIATE_TEST_SUITE_P(In, OnPool, testing::Values("cpu", "io", "pool", "pool_of_one"),
                         name_of_place);

// The select is told of `first` only after the callback, so just the stranger can end it.
TEST(Blocking, ACallbackOfAJobGetsHelpForASelectOfThatJob) {
  bool was_helped = false;
  run_blocking([&](Scope& scope) -> Task<> {
    const CompletableDeferred<> first;
    const CompletableDeferred<> second;
    Job chooser;
    first.invoke_on_completion([&](const Result<>&) { chooser.join_blocking(); });
    chooser =
        scope.launch(CoroutineStart::undispatched,
                     select(on_join(first, [] {}), on_join(second, [&] { was_helped = true; })));
    scope.launch([second] { second.complete(); });
    first.complete();
    co_await chooser.join();
  });
  EXPECT_TRUE(was_helped);
}

TEST(Blocking, AFiberMayDestroyAScope) {
  EventLog log;
  const auto cleanup = [&] { return try_finally(delay(1ms), [&] { log.add("cleaned"); }); };
  run_blocking(dispatchers::cpu(), in_fiber([&] {
                 const Context context = this_fiber::await(current_context());
                 start_and_destroy(context, try_finally(await_cancellation(), cleanup));
                 log.add("destroyed");
               }));
  EXPECT_EQ(log.events(), (Texts{"cleaned", "destroyed"}));
}

TEST_P(Everywhere, AThreadLocalValueIsSeenOnlyByItsOwnCoroutine) {
  const auto look = [&] { log.add(std::to_string(user())); };
  run([&](Scope& scope) -> Task<> {
    const CompletableDeferred<> go;
    const Job unconfined = scope.launch(dispatchers::unconfined(), CoroutineStart::undispatched,
                                        try_finally(go.await(), look));
    co_await with_context(ThreadLocalValue<user>(7), [&] {
      user() = 8;
      go.complete();
      unconfined.join_blocking();
      scope.launch(CoroutineStart::undispatched, look);
      run_blocking(look);
      start_and_destroy(scope.context(), try_finally(await_cancellation(), look));
      look();
    });
    look();
  });
  EXPECT_EQ(log.events(), (Texts{"0", "0", "0", "0", "8", "0"}));
}

TEST(ContextElement, ItsGuardEndsWhileAnotherCoroutineRunsInline) {
  struct Span : ContextElement {
    explicit Span(EventLog& to) : log(&to) {}
    [[nodiscard]] auto on_resume() const {
      log->add("enter");
      return log->on_exit("leave");
    }
    EventLog* log;
  };
  EventLog log;
  run_blocking([&](Scope& scope) {
    scope.launch(Span(log),
                 [&] { scope.launch(CoroutineStart::undispatched, [&] { log.add("other"); }); });
  });
  EXPECT_EQ(log.events(), (Texts{"enter", "leave", "other", "enter", "leave"}));
}

Task<> flush_slowly(EventLog& log) {
  co_await delay(2ms);
  co_await with_context(dispatchers::io(), [] {});
  co_await coroutine_scope([](Scope& scope) { scope.launch(with_timeout(1h, delay(1ms))); });
  log.add("flushed");
}

template <class Closable>
void expect_cleanups_to_finish(std::optional<Closable>& closable) {
  EventLog log;
  const Dispatcher dispatcher = closable->dispatcher();
  CoroutineScope scope(dispatcher);
  constexpr auto here = CoroutineStart::undispatched;
  const CompletableDeferred<> later;
  scope.launch(here, try_finally(delay(1h), flush_slowly(log)));
  scope.launch(dispatcher.limited_parallelism(1), here, try_finally(delay(1h), flush_slowly(log)));
  const Job under_way = scope.launch(here, non_cancellable(flush_slowly(log)));
  const Job parked = scope.launch(here, try_finally(later.await(), flush_slowly(log)));
  closable.reset();
  EXPECT_EQ(log.events(), Texts(3, "flushed"));
  later.complete();
  parked.join_blocking();
  EXPECT_EQ(log.events(), Texts(4, "flushed"));
  EXPECT_EQ(ending_of(parked), "cancelled");
}

template <class Closable>
void expect_wait_for_a_cleanup_in_a_delay(std::optional<Closable>& closable) {
  EventLog log;
  const Owner owner(closable->dispatcher(), non_cancellable([&]() -> Task<> {
                      co_await delay(20ms);
                      log.add("cleaned");
                    }));
  closable.reset();
  EXPECT_EQ(log.events(), Texts{"cleaned"});
}

TEST(Closing, WaitsForACleanupThatIsInADelay) {
  std::optional<ThreadPool> pool(std::in_place, 2);
  expect_wait_for_a_cleanup_in_a_delay(pool);
  std::optional<EventLoop> loop(std::in_place);
  expect_wait_for_a_cleanup_in_a_delay(loop);
}

TEST(Closing, ALoopKeepsItsCleanupsFromAnotherThreadThatWaitsForThem) {
  std::optional<EventLoop> loop(std::in_place);
  const std::thread::id here = std::this_thread::get_id();
  std::atomic<bool> is_awaited = false;
  std::atomic<int> turns_elsewhere = 0;
  CoroutineScope scope(loop->dispatcher());
  const Job cleanup =
      scope.launch(CoroutineStart::undispatched, non_cancellable([&]() -> Task<> {
                     for (int turns = 0; turns < 20000; turns += is_awaited ? 1 : 0) {
                       co_await yield();
                       if (std::this_thread::get_id() != here) ++turns_elsewhere;
                     }
                   }));
  const std::jthread other([&] {
    run_blocking(dispatchers::unconfined(), [&](Scope& unconfined) {
      unconfined.launch([] {});  // The wait sets it aside.
      is_awaited = true;
      cleanup.join_blocking();
    });
  });
  loop.reset();
  EXPECT_EQ(turns_elsewhere, 0);
}

TEST(Closing, APoolLetsCleanupsFinish) {
  std::optional<ThreadPool> pool(std::in_place, 2);
  expect_cleanups_to_finish(pool);
}

TEST(Closing, ALoopLetsCleanupsFinish) {
  std::optional<EventLoop> loop(std::in_place);
  expect_cleanups_to_finish(loop);
}

}  // namespace
}  // namespace galpi::testing_support
