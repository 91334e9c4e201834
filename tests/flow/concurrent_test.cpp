// Operators that run coroutines. The conformance cases cover those that they name.

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <optional>
#include <ranges>
#include <thread>

#include "helpers.hpp"
#include "support/stress.hpp"

namespace galpi::flow_tests {
namespace {

using Producer = ProducerScope<int>&;

Task<int> after_that_long(int element) {
  co_await delay(std::chrono::milliseconds(element));
  if (element == 13) throw std::runtime_error("unlucky");
  co_return element;
}

Flow<int> below(int count) { return as_flow(std::views::iota(0, count)); }

TEST(ChannelFlow, TakesElementsFromChildrenAndEndsWithThem) {
  EXPECT_EQ(timed_story(channel_flow<int>([](Producer out) {
              for (const int element : {20, 10}) {
                out.launch([&out, element]() -> Task<> {
                  co_await out.send(co_await after_that_long(element));
                });
              }
            })),
            "10@10 20@20 completed@20");
}

TEST(ChannelFlow, AdjacentBuffersSetItsCapacity) {
  // Sends as many of 1 to 100 as it can without waiting.
  const Flow<int> burst = channel_flow<int>([](Producer out) {
    for (int next = 1; next <= 100 && out.try_send(next) == ChannelStatus::ok;) ++next;
  });
  const auto count = [](const Flow<int>& source) { return result_of(source | flows::count()); };
  // The waiting collector takes one more than the buffer holds.
  EXPECT_EQ(count(burst), 65);
  EXPECT_EQ(count(burst | flows::buffer(2) | flows::flow_on({}) | flows::buffer(3)), 6);
  EXPECT_EQ(count(burst | flows::buffer(unlimited) | flows::buffer(3)), 100);
  EXPECT_EQ(story(burst | flows::buffer(9) | flows::conflate()), "1 100 completed");
}

TEST(CallbackFlow, UnregistersHoweverItEnds) {
  run_test([](TestScope& test) -> Task<> {
    std::optional<SendChannel<int>> listener;
    const Flow<int> events = callback_flow<int>([&](Producer out) {
      listener = out;
      return await_close(out, [&] { listener.reset(); });
    });
    const auto play = [&](Flow<int> source, std::exception_ptr error) -> Task<std::string> {
      const Deferred<std::string> told = test.async(story_of(std::move(source)));
      co_await delay(1ms);
      co_await listener->send(7);
      co_await delay(1ms);
      if (listener) listener->close(error);
      const std::string result = co_await told.await();
      co_return result + (listener ? ", registered" : "");
    };
    const std::string closed = co_await play(events, nullptr);
    const std::string failed = co_await play(events, std::make_exception_ptr(Abandoned("gone")));
    const std::string stopped = co_await play(events | flows::take(1), nullptr);
    EXPECT_EQ(closed, "7 completed");
    EXPECT_EQ(failed, "7 gone");
    EXPECT_EQ(stopped, "7 completed");
  });
}

TEST(CallbackFlow, WithoutAwaitCloseIsAMisuse) {
  EXPECT_THAT(story(callback_flow<int>([](Producer) {})), HasSubstr("await_close"));
}

TEST(FlowAndChannel, ProduceInAndAsFlowLeaveTheRestInTheChannel) {
  run_test([](Scope& test) -> Task<> {
    const Flow<int> shared = as_flow(below(4) | flows::produce_in(test));
    const std::string head = co_await story_of(shared | flows::take(1));
    const std::string tail = co_await story_of(shared);
    EXPECT_EQ(head, "0 completed");
    EXPECT_EQ(tail, "1 2 3 completed");
  });
}

TEST(FlowAndChannel, AsFlowEndsWithTheChannelsError) {
  const Channel<int> channel(1);
  EXPECT_EQ(channel.try_send(1), ChannelStatus::ok);
  channel.close(std::make_exception_ptr(Abandoned("gone")));
  EXPECT_EQ(story(as_flow(channel)), "1 gone");
}

TEST(FlowAndChannel, LaunchInGivesAJobThatCancelsTheFlow) {
  run_test([](Scope& test) -> Task<> {
    Ints seen;
    const Job job = timeline({{10, 1}, {30, 2}}) |
                    flows::on_each([&](int element) { seen.push_back(element); }) |
                    flows::launch_in(test);
    co_await delay(20ms);
    co_await job.cancel_and_join();
    EXPECT_THAT(seen, ElementsAre(1));
  });
}

TEST(FlowOn, MovesOnlyTheUpstreamAndTheNearestContextWins) {
  const ThreadPool pool(1);
  const std::thread::id here = std::this_thread::get_id();
  const auto source = flow<std::string>([here](FlowCollector<std::string>& out) -> Task<> {
    EXPECT_NE(std::this_thread::get_id(), here);
    const Context context = co_await current_context();
    co_await out.emit(context.get<CoroutineName>()->name());
  });
  EXPECT_EQ(run_blocking(source | flows::flow_on(CoroutineName("near")) |
                         flows::flow_on(pool.dispatcher() + CoroutineName("far")) |
                         flows::on_each([here](const std::string&) {
                           EXPECT_EQ(std::this_thread::get_id(), here);
                         }) |
                         flows::single()),
            "near");
}

TEST(FlowTimeout, CountsOnlyTheUpstreamsTime) {
  const Flow<int> source = timeline({{10, 1}, {20, 2}}, 100) | flows::timeout(15ms);
  EXPECT_EQ(timed_story(source), "1@10 2@20 timed out after 15 ms@35");
  EXPECT_EQ(timed_story(source | flows::on_each([](int) { return delay(70ms); })),
            "1@80 2@150 completed@160");
}

TEST(MapLatest, DropsWorkThatANewerElementOvertakes) {
  EXPECT_EQ(timed_story(timeline({{0, 5}, {10, 30}, {20, 7}}) | flows::map_latest(after_that_long)),
            "5@5 7@27 completed@27");
}

TEST(MapConcurrent, KeepsTheOrderAndTheLimit) {
  // 10 is done early, but keeps its place until 30 has been taken; only then can 20 start.
  const auto two_at_once = flows::map_concurrent(2, after_that_long);
  EXPECT_EQ(timed_story(Flow(flow_of(30, 10, 20, 5)) | two_at_once),
            "30@30 10@30 20@50 5@50 completed@50");
  EXPECT_EQ(timed_story(Flow(flow_of(30, 13)) | two_at_once), "unlucky@13");
  EventLog log;
  EXPECT_EQ(timed_story(endless(log) | two_at_once | flows::take(2)), "1@1 2@2 completed@2");
  EXPECT_THAT(log.events(), ElementsAre("unwound"));
}

TEST(ConcurrentFlow, ZeroIsRefusedWhereItMeansNothing) {
  EXPECT_THROW(static_cast<void>(flows::map_concurrent(0, after_that_long)), Misuse);
  EXPECT_THROW(static_cast<void>(flows::flat_map_merge(0, below)), Misuse);
  EXPECT_THROW(static_cast<void>(flows::sample(0ms)), Misuse);
  EXPECT_EQ(story(below(3) | flows::debounce(0ms)), "0 1 2 completed");
}

TEST(ConcurrentFlow, AnInputThatCancelsItselfDoesNotHangTheRest) {
  const Flow<int> quitter = flow<int>([](Out) { return unwind(); });
  EXPECT_THAT(story(below(3) | flows::zip(quitter, std::plus())), HasSubstr("was cancelled"));
  EXPECT_THAT(story(quitter | flows::map_concurrent(2, after_that_long)),
              HasSubstr("was cancelled"));
  EXPECT_THAT(story(below(3) | flows::combine(quitter, std::plus())), HasSubstr("was cancelled"));
}

TEST(ConcurrentFlow, MoveOnlyElementsAreDestroyedOnceWhenItStopsEarly) {
  LiveCounter counter;
  const Flow<Tracked> source = flow<Tracked>([&](FlowCollector<Tracked>& out) -> Task<> {
    for (int next = 0;; ++next) {
      co_await out.emit(Tracked(counter, next));
      co_await delay(3ms);
    }
  });
  const auto left = [](Tracked kept, Tracked /*dropped*/) { return kept; };
  EXPECT_EQ(result_of(source | flows::buffer() | flows::zip(source, left) | flows::debounce(1ms) |
                      flows::sample(2ms) | flows::merge(source) | flows::take(9) | flows::count()),
            9);
  EXPECT_EQ(counter.live(), 0);
}

TEST(ConcurrentFlow, LosesNothingOnAPool) {
  const ThreadPool pool(2);
  const auto sum = [&](const Flow<int>& source) {
    return run_blocking(pool.dispatcher(), source | flows::fold(0, std::plus()));
  };
  for (int round = 0; round < stress_rounds(60); ++round) {
    EXPECT_EQ(sum(below(20) | flows::zip(below(10), std::plus())), 90);
    EXPECT_EQ(sum(below(10) | flows::zip(below(20), std::plus())), 90);
    EXPECT_EQ(sum(below(10) | flows::flat_map_merge(3, below) | flows::merge(below(5))), 130);
    EXPECT_EQ(sum(below(20) | flows::map_concurrent(3, std::negate())), -190);
    EXPECT_EQ(run_blocking(pool.dispatcher(), below(9) | flows::combine(below(5), std::plus()) |
                                                  flows::flat_map_latest(below) | flows::last()),
              11);
  }
}

TEST(EndlessFlow, RunsInConstantMemoryAndStack) {
  constexpr int settled = 2'000;
  constexpr int last = 12'000;
  const auto bytes_in_use = [] { return mallinfo2().uordblks + detail::pool_reserved_bytes(); };
  std::size_t bytes_when_settled = 0;
  std::size_t bytes_at_last = 0;
  std::uintptr_t lowest = UINTPTR_MAX;
  std::uintptr_t highest = 0;
  int seen = 0;
  const auto measure = [&](int /*element*/) {
    const auto stack = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    lowest = std::min(lowest, stack);
    highest = std::max(highest, stack);
    if (++seen == settled) bytes_when_settled = bytes_in_use();
    if (seen == last) bytes_at_last = bytes_in_use();
  };
  const auto one = [](int element) -> Flow<int> { return flow_of(element); };
  EventLog log;
  run_test([&](TestScope& test) {
    return breaking() | flows::retry(unlimited) | flows::on_each([](int) { return delay(1ms); }) |
           flows::flat_map_latest(one) | flows::flat_map_merge(2, one) |
           flows::map_concurrent(2, std::negate()) | flows::zip(endless(log), std::plus()) |
           flows::share_in(test.background_scope(), SharingStarted::lazily(), 1) |
           flows::flat_map_concat(one) | flows::take(last) | flows::collect(measure);
  });
  EXPECT_EQ(seen, last);
  EXPECT_LT(bytes_at_last, bytes_when_settled + std::size_t{8} * (last - settled));
  EXPECT_LT(highest - lowest, 64'000);
}

}  // namespace
}  // namespace galpi::flow_tests
