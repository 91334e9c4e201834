#include <galpi/job/when_all.hpp>

#include <functional>
#include <list>
#include <memory>
#include <ranges>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include <galpi/galpi.hpp>
#include <galpi/test/explore.hpp>

#include "fib.hpp"
#include "inside_child.hpp"
#include "support/runtime_test.hpp"

namespace galpi {
namespace {

using ::testing::ElementsAre;
using ::testing::Not;

Task<int> number(int value) { co_return value; }

Task<> note(Texts& notes, const char* text) {
  notes.emplace_back(text);
  co_return;
}

Task<> fail_now(const char* message) {
  throw std::runtime_error(message);
  co_return;
}

Task<> wait_and_note_exit(Texts& notes, const char* text) {
  const OnExit exit([&] { notes.emplace_back(text); });
  co_await await_cancellation();
}

TEST(WhenAll, GivesATupleForEveryKindOfBody) {
  test_at_each_depth([](TestScope& /*test*/) -> Task<> {
    int local = 7;
    const auto reference = [&]() -> int& { return local; };
    const auto with_scope = [](Scope& scope) { return scope.async(number(4)).await(); };
    const auto owning = [text = std::string(40, 'x')] { return text; };
    auto values = co_await when_all(number(1), delay(1s), reference, with_scope, owning,
                                    give_after(1s, std::make_unique<int>(5)));
    static_assert(std::is_same_v<decltype(values), std::tuple<int, std::monostate, int&, int,
                                                              std::string, std::unique_ptr<int>>>);
    EXPECT_EQ(std::get<0>(values), 1);
    EXPECT_EQ(&std::get<2>(values), &local);
    EXPECT_EQ(std::get<3>(values), 4);
    EXPECT_EQ(std::get<4>(values), std::string(40, 'x'));
    EXPECT_EQ(*std::get<5>(values), 5);
    const std::tuple<> nothing = co_await when_all();
    static_cast<void>(nothing);
  });
}

TEST(WhenAll, GivesAVectorForARange) {
  test_at_each_depth([](TestScope& /*test*/) -> Task<> {
    std::vector<Task<int>> tasks;
    for (const int value : {3, 1, 2}) tasks.push_back(give_after(1s * value, value));
    const std::vector<int> values = co_await when_all(tasks);
    EXPECT_THAT(values, ElementsAre(3, 1, 2));

    const auto view = std::views::iota(0, 3) | std::views::transform(number);
    const std::vector<int> viewed = co_await when_all(view);
    EXPECT_THAT(viewed, ElementsAre(0, 1, 2));

    int calls = 0;
    const std::list<std::function<void()>> callables(4, [&] { ++calls; });
    co_await when_all(callables);
    co_await when_all(callables);
    EXPECT_EQ(calls, 8);

    const std::vector<int> none = co_await when_all(std::vector<Task<int>>());
    EXPECT_TRUE(none.empty());
  });
}

TEST(WhenAll, AChildThatNeverBeginsLetsGoOfWhatItOwns) {
  test_at_each_depth([](TestScope& test) -> Task<> {
    Mutex mutex;
    const auto clean_up = [&]() -> Task<> { const Permit again = co_await mutex.lock(); };
    const auto owner = [](Permit /*held*/) -> Task<> { co_return; };
    const auto group = [&](Scope& scope) -> Task<> {
      const auto first = [&] {
        scope.cancel();
        return non_cancellable(clean_up);
      };
      Permit permit = co_await mutex.lock();
      co_await when_all(first, owner(std::move(permit)));
    };
    const Result<> result = co_await outcome_of(coroutine_scope(group));
    EXPECT_EQ(ending_of(result), "cancelled");
    EXPECT_EQ(test.elapsed(), 0s);
  });
}

TEST(WhenAll, AHandleToOneCallIsNeverThatOfTheNext) {
  run_test([](TestScope& test) -> Task<> {
    Job child;
    const auto calls = [&]() -> Task<> {
      child = co_await current_job();
      co_await when_all(delay(2s));
      co_await when_all(delay(2s));
    };
    const Job parent = test.launch(when_all(calls));
    co_await delay(1s);
    const Job first_call = child.children().at(0);
    co_await first_call.join();
    EXPECT_EQ(test.elapsed(), 2s);
    co_await parent.join();
  });
}

TEST(WhenAll, TheFirstErrorCancelsTheRestAndTheCallerGoesOn) {
  test_at_each_depth([](TestScope& test) -> Task<> {
    Texts notes;
    const auto result =
        co_await outcome_of(when_all(wait_and_note_exit(notes, "cancelled"),
                                     fail_when_cancelled("second"), fail_after(1s, "first")));
    notes.emplace_back("returned");
    EXPECT_EQ(ending_of(result), "first");
    EXPECT_EQ(suppressed_messages(result.error()), Texts{"second"});
    EXPECT_EQ(notes, (Texts{"cancelled", "returned"}));
    const long after = co_await fib(10);
    EXPECT_EQ(after, 55);
    EXPECT_EQ(test.elapsed(), 1s);
  });
}

TEST(WhenAll, ChildrenAfterAnErrorNeverBegin) {
  test_at_each_depth([](TestScope& /*test*/) -> Task<> {
    LiveCounter values;
    Texts notes;
    const auto make = [&] { return Tracked(values); };
    const auto throws_at_call = []() -> Task<> { throw std::runtime_error("at the call"); };
    const auto in_body = co_await outcome_of(when_all(make, fail_now("now"), note(notes, "late")));
    EXPECT_EQ(ending_of(in_body), "now");
    const auto at_call = co_await outcome_of(when_all(make, throws_at_call, note(notes, "late")));
    EXPECT_EQ(ending_of(at_call), "at the call");
    EXPECT_EQ(notes, Texts{});
    EXPECT_EQ(values.live(), 0);
  });
}

TEST(WhenAll, CancellationReachesAllAndWaitsForTheirCleanup) {
  test_at_each_depth([](TestScope& test) -> Task<> {
    Texts notes;
    const auto slow = [&] { return try_finally(await_cancellation(), [] { return delay(2s); }); };
    const bool in_time =
        (co_await with_timeout_or_null(
             1s, when_all(wait_and_note_exit(notes, "first"), slow,
                          when_all(number(1), wait_and_note_exit(notes, "inner")))))
            .has_value();
    EXPECT_FALSE(in_time);
    EXPECT_EQ(notes, (Texts{"first", "inner"}));
    EXPECT_EQ(test.elapsed(), 3s);
  });
}

TEST(WhenAll, ACancelledCallerBeginsNoChild) {
  Texts notes;
  run_test([&](TestScope& test) {
    const auto cancelled = [&](Job job) -> Task<> {
      co_await fib(5);
      job.cancel();
      co_await when_all(note(notes, "child"), note(notes, "child"));
      notes.emplace_back("went on");
    };
    test.launch([=](Scope& own) { return cancelled(own.job()); });
    test.launch([=](Scope& own) { return at_depth(2, [&] { return cancelled(own.job()); }); });
  });
  EXPECT_EQ(notes, Texts{});
}

TEST(WhenAll, ATimeoutEndsARecursionThatNeverWaits) {
  on_each_dispatcher([]() -> Task<> {
    const std::optional<long> value = co_await with_timeout_or_null(5ms, fib(80));
    EXPECT_FALSE(value);
  });
}

TEST(WhenAll, AChildThatCancelsItselfIsAnError) {
  test_at_each_depth([](TestScope& /*test*/) -> Task<> {
    const auto by_job = []() -> Task<int> {
      (co_await current_job()).cancel();
      co_return 1;
    };
    const auto by_scope = [](Scope& scope) { scope.cancel(); };
    const auto first = co_await outcome_of(when_all(await_cancellation(), unwind()));
    const auto second = co_await outcome_of(when_all(by_job, number(2)));
    const auto third = co_await outcome_of(when_all(number(1), by_scope));
    for (const std::string& ending : {ending_of(first), ending_of(second), ending_of(third)}) {
      EXPECT_THAT(ending, HasSubstr("was cancelled"));
    }
  });
}

TEST(WhenAll, EachChildHasAJobOfItsOwn) {
  test_at_each_depth([](TestScope& test) -> Task<> {
    const auto launches = [&]() -> Task<Job> {
      co_await fib(4);
      Scope scope = co_await current_scope();
      EXPECT_THAT(scope.job().children(), ElementsAre());
      scope.launch(delay(1s));
      co_return scope.job();
    };
    const Job caller = co_await current_job();
    const auto [first, second] = co_await when_all(launches, launches);
    EXPECT_NE(first, second);
    EXPECT_NE(first, caller);
    EXPECT_EQ(ending_of(first), "success");
    EXPECT_EQ(ending_of(second), "success");
    EXPECT_EQ(test.elapsed(), 1s);
  });
}

TEST(WhenAll, WhatACallableOwnsEndsWithIt) {
  test_at_each_depth([](TestScope& test) -> Task<> {
    Semaphore slot(1);
    auto permit = std::make_shared<Permit>(co_await slot.acquire());
    std::function<Task<>()> holds = [held = std::move(permit)]() -> Task<> { co_await delay(1s); };
    const auto wants = [&]() -> Task<> { const Permit next = co_await slot.acquire(); };
    auto both = when_all(std::move(holds), wants);
    co_await both;
    EXPECT_EQ(test.elapsed(), 1s);
  });
}

TEST(WhenAll, AnElementThatReachesNobodyGoesBackToItsChannel) {
  test_at_each_depth([](TestScope& /*test*/) -> Task<> {
    const Channel<int> channel(4);
    co_await channel.send(1);
    const auto failed = co_await outcome_of(when_all(channel.receive(), fail_after(1s, "no")));
    EXPECT_EQ(ending_of(failed), "no");
    const auto late = co_await with_timeout_or_null(1s, when_all(channel.receive(), delay(2s)));
    EXPECT_FALSE(late);
    const auto receive = [&] { return channel.receive(); };
    const auto too_few = co_await with_timeout_or_null(1s, when_all(std::vector(2, receive)));
    EXPECT_FALSE(too_few);
    const int kept = co_await channel.receive();
    EXPECT_EQ(kept, 1);
  });
}

TEST(WhenAll, MisuseIsNamed) {
  EXPECT_THAT(thrown_by([] {
                run_blocking([]() -> Task<> {
                  auto both = when_all([] {}, [] {});
                  co_await both;
                  co_await both;
                });
              }),
              names_misuse("already been awaited"));
  EXPECT_THAT(thrown_by([] { run_blocking(when_all(number(1), Task<int>())); }),
              names_misuse("this Task is empty"));
  const auto emits_from_child = flow<int>([](FlowCollector<int>& out) -> Task<> {
    co_await when_all([&]() -> Task<> { co_await out.emit(1); });
  });
  EXPECT_THAT(thrown_by([&] { run_blocking(emits_from_child | flows::collect()); }),
              names_misuse("channel_flow"));
}

Task<long> depth_of(long left, bool recursion_is_first) {
  if (left == 0) co_return 0;
  Task<long> deeper = depth_of(left - 1, recursion_is_first);
  Task<long> leaf = fib(1);
  if (!recursion_is_first) std::swap(deeper, leaf);
  const auto [first, second] = co_await when_all(std::move(deeper), std::move(leaf));
  co_return first + second;
}

TEST(WhenAll, DepthIsNotLimitedByTheStack) {
  for (const Context& context : {Context(), Context(dispatchers::cpu())}) {
    EXPECT_EQ(run_blocking(context, depth_of(50'000, true)), 50'000);
    EXPECT_EQ(run_blocking(context, depth_of(50'000, false)), 50'000);
  }
}

TEST(WhenAll, WorksWithoutAJob) {
  std::optional<long> value;
  run_blocking([&](Scope& scope) -> Task<> {
    const auto keep = [&](Result<long> given) { value = given.value(); };
    start_coroutine(fib(15), Continuation<long>(scope.context(), keep));
    while (!value) co_await yield();
  });
  EXPECT_EQ(value, 610);
}

TEST(WhenAll, ClosingThePoolEndsTheChildren) {
  ThreadPool pool(2);
  CoroutineScope scope(pool.dispatcher());
  std::atomic<bool> has_begun{false};
  const Deferred<long> endless = scope.async([&] {
    has_begun = true;
    return fib(80);
  });
  block_until([&] { return has_begun.load(); });
  pool.close();
  EXPECT_EQ(ending_of(endless), "cancelled");
}

TEST(WhenAll, ADumpShowsEachWaitingChildAndNoIdleJob) {
  run_test([](TestScope& test) -> Task<> {
    const auto child = [](Duration length) -> Task<> {
      co_await fib(6);
      co_await delay(length);
    };
    const auto line = std::source_location::current().line() + 1;
    const auto parent = [&]() -> Task<> { co_await when_all(child(2s), child(3s)); };
    const Job job = test.launch(parent);
    co_await delay(1s);
    const std::string dump = dump_coroutines();
    EXPECT_THAT(dump, HasSubstr("when_all_test.cpp:" + std::to_string(line)));
    EXPECT_THAT(dump, HasSubstr("a delay of 2 s"));
    EXPECT_THAT(dump, HasSubstr("a delay of 3 s"));
    EXPECT_THAT(dump, Not(HasSubstr("queued")));
    co_await job.join();
  });
}

TEST(WhenAll, ADeadlockAmongChildrenIsFound) {
  const auto stuck = []() -> Task<> {
    co_await fib(6);
    co_await await_cancellation();
  };
  EXPECT_THROW(run_test(when_all(stuck, stuck)), TestStuck);
}

TEST(WhenAll, ExploreTriesEveryOrderOfStarting) {
  std::set<Texts> orders;
  explore({.schedules = 200, .inject_cancellation = false}, [&]() -> Task<> {
    Texts notes;
    co_await when_all(note(notes, "a"), when_all(note(notes, "b"), note(notes, "c")));
    orders.insert(notes);
  });
  EXPECT_EQ(orders.size(), 6U);
}

}  // namespace
}  // namespace galpi
