#include <atomic>
#include <optional>

#include <galpi/channel/channel.hpp>
#include <galpi/dispatch/event_loop.hpp>
#include <galpi/dispatch/main_binding.hpp>
#include <galpi/job/owned_scope.hpp>
#include <galpi/job/when_all.hpp>
#include <galpi/time/timeout.hpp>

#include "support/runtime_test.hpp"

namespace galpi {
namespace {

class Immediate : public ::testing::Test {
 protected:
  [[nodiscard]] static Dispatcher immediate() { return dispatchers::main().immediate(); }
  [[nodiscard]] auto note(const char* event) {
    return [this, event] { log.add(event); };
  }

  EventLog log;
  EventLoop loop;
  MainBinding binding{loop.dispatcher()};
};

TEST_F(Immediate, IsOneDispatcherForEachBase) {
  EXPECT_EQ(immediate(), loop.dispatcher().immediate());
  EXPECT_EQ(immediate().immediate(), immediate());
  EXPECT_NE(immediate(), dispatchers::main());
  EXPECT_EQ(immediate().single_thread(), immediate());
  EXPECT_EQ(immediate().name(), "event loop (immediate)");
  EXPECT_EQ(dispatchers::unconfined().immediate(), dispatchers::unconfined());
}

TEST_F(Immediate, StartsAndResumesInsideTheCallOnItsOwnThread) {
  const CompletableDeferred<> go;
  CoroutineScope scope(immediate());
  scope.launch([&]() -> Task<> {
    log.add("started");
    co_await go.await();
    log.add("resumed");
  });
  log.add("launched");
  go.complete();
  EXPECT_EQ(log.events(), (Texts{"started", "launched", "resumed"}));
}

TEST_F(Immediate, IsDispatchedFromAnotherThread) {
  CoroutineScope scope(immediate());
  Deferred<std::thread::id> where;
  std::thread([&] { where = scope.async([] { return std::this_thread::get_id(); }); }).join();
  EXPECT_FALSE(where.is_completed());
  EXPECT_EQ(run_blocking(where.await()), std::this_thread::get_id());
}

TEST_F(Immediate, YieldGoesBehindTheLoopsOtherWork) {
  run_blocking([&](Scope& scope) {
    scope.launch(note("queued"));
    scope.launch(immediate(), [&]() -> Task<> {
      log.add("before");
      co_await yield();
      log.add("after");
    });
    log.add("launched");
  });
  EXPECT_EQ(log.events(), (Texts{"before", "launched", "queued", "after"}));
}

TEST_F(Immediate, ALongChainOfResumesDoesNotGrowTheStack) {
  std::vector<CompletableDeferred<>> links(50'000);
  CoroutineScope scope(immediate());
  for (std::size_t index = 1; index < links.size(); ++index) {
    scope.launch([&links, index]() -> Task<> {
      co_await links[index - 1].await();
      links[index].complete();
    });
  }
  links.front().complete();
  links.back().join_blocking();
  EXPECT_EQ(ending_of(links.back()), "success");
}

TEST_F(Immediate, TwoThatKeepWakingEachOtherLetATimeoutIn) {
  const auto ping_pong = [](Scope& scope) -> Task<> {
    const Channel<int> channel;
    scope.launch([channel]() -> Task<> {
      for (;;) co_await channel.send(1);
    });
    for (;;) co_await channel.receive();
  };
  EXPECT_FALSE(run_blocking(immediate(), with_timeout_or_null(10ms, ping_pong)));
}

TEST_F(Immediate, WithContextThatDoesNotSuspendLetsNobodyIn) {
  run_blocking([&](Scope& scope) -> Task<> {
    scope.launch(note("queued"));
    co_await with_context(immediate(), note("immediate"));
    co_await with_context(dispatchers::unconfined(), note("unconfined"));
    log.add("back");
    co_await with_context(immediate(), yield());
    log.add("after yield");
  });
  EXPECT_EQ(log.events(), (Texts{"immediate", "unconfined", "back", "queued", "after yield"}));
}

TEST_F(Immediate, ALoopOfWithContextStillGivesWay) {
  bool is_over = false;
  run_blocking([&](Scope& scope) -> Task<> {
    scope.launch([&] { is_over = true; });
    while (!is_over) co_await with_context(immediate(), [] {});
  });
  EXPECT_TRUE(is_over);
}

TEST_F(Immediate, WhatAWithContextHasWokenMayBlockOnItsCaller) {
  const CompletableDeferred<> go;
  run_blocking([&](Scope& scope) -> Task<> {
    const Job caller = scope.launch(with_context(immediate(), [&] { go.complete(); }));
    co_await with_context(immediate(), [&]() -> Task<> {
      co_await go.await();
      caller.join_blocking();
      log.add(ending_of(caller));
    });
  });
  EXPECT_EQ(log.events(), Texts{"success"});
}

TEST_F(Immediate, ADestructorRunsTheChildThatIsQueuedBeneathIt) {
  CoroutineScope outer(immediate());
  outer.launch([&] {
    CoroutineScope inner(immediate());
    inner.launch(CoroutineStart::atomic, [&]() -> Task<> {
      const auto guard = log.on_exit("unwound");
      co_await delay(1h);
    });
  });
  EXPECT_EQ(log.events(), Texts{"unwound"});
}

TEST_F(Immediate, WhenAllStartsItsChildrenInOrder) {
  run_blocking(immediate(), [&]() -> Task<> {
    co_await yield();
    const auto first = [&]() -> Task<> {
      log.add("first");
      co_await delay(1ms);
      log.add("first again");
    };
    co_await when_all(first, note("second"), note("third"));
  });
  EXPECT_EQ(log.events(), (Texts{"first", "second", "third", "first again"}));
}

TEST(ImmediateView, OfAPoolSkipsTheQueueOnlyInsideThePool) {
  const ThreadPool pool(1);
  const Dispatcher immediate = pool.dispatcher().immediate();
  const std::thread::id outside = std::this_thread::get_id();
  run_blocking(immediate, [&](Scope& scope) {
    EXPECT_NE(std::this_thread::get_id(), outside);
    EXPECT_TRUE(scope.launch([] {}).is_completed());
  });
}

TEST(ImmediateView, OfAClosedLoopCancelsWhatComesToIt) {
  std::optional<EventLoop> loop(std::in_place);
  CoroutineScope scope(supervising, loop->dispatcher().immediate());
  const Job sleeper = scope.launch(delay(1h));
  loop.reset();
  EXPECT_EQ(ending_of(sleeper), "cancelled");
  EXPECT_EQ(ending_of(scope.launch([] {})), "cancelled");
}

TEST(ImmediateView, ThatIsClosingCancelsWhatAnUnwindingCoroutineWakes) {
  for (const bool has_closed : {false, true}) {
    std::optional<EventLoop> loop(std::in_place);
    CoroutineScope scope(supervising, loop->dispatcher().immediate());
    const CompletableDeferred<> go;
    const Job first = scope.launch(has_closed ? Task<>(go.await()) : Task<>(delay(1h)));
    const Job second = scope.launch(first.join());
    loop.reset();
    go.complete();
    EXPECT_EQ(ending_of(second), "cancelled");
  }
}

TEST(ImmediateView, OfAClosedPoolCancelsWhatAnUnwindingCoroutineWakes) {
  std::optional<ThreadPool> pool(std::in_place, 1);
  const Dispatcher immediate = pool->dispatcher().immediate();
  CoroutineScope scope(supervising, immediate);
  const CompletableDeferred<> go;
  const Job first = scope.launch(CoroutineStart::undispatched, go.await());
  const Job second = scope.launch(CoroutineStart::undispatched, first.join());
  pool.reset();
  go.complete();
  EXPECT_EQ(ending_of(second), "cancelled");
}

// The view's turn lies inside the unconfined queue here, and ends before that is empty.
TEST(ImmediateView, DoesNotRunACoroutineOnceTheThreadHasLeftTheBase) {
  const ThreadPool pool(2);
  const Dispatcher view = pool.dispatcher().immediate().limited_parallelism(1);
  std::atomic<bool> holds_view = false;
  run_blocking(pool.dispatcher(), [&](Scope& scope) {
    scope.launch(view, [&](Scope& inner) {
      inner.launch(view.immediate(), [&] { holds_view = view.executor().needs_calling_thread(); });
    });
  });
  EXPECT_TRUE(holds_view);
}

TEST(LimitedView, HasItsPurposeInItsName) {
  EXPECT_EQ(dispatchers::io().limited_parallelism(2, "the database").name(),
            "io limited to 2 for the database");
}

}  // namespace
}  // namespace galpi
