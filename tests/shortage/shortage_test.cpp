#include "shortage.hpp"

#include <atomic>
#include <functional>
#include <new>
#include <numeric>
#include <optional>
#include <ranges>
#include <system_error>
#include <thread>
#include <vector>

#include <galpi/galpi.hpp>

#include "core/process_state.hpp"
#include "core/runtime_link.hpp"
#include "support/error_reports.hpp"

namespace galpi {
namespace {

using namespace std::chrono_literals;
using testing_support::live_allocations;
using testing_support::Resource;
using testing_support::Shortage;

/// An error that needs no memory of operator new.
struct Planned {};

/// Empty if `attempt` ended with the error of a shortage.
std::optional<int> answer_of(int (*attempt)()) {
  try {
    return attempt();
  } catch (const std::bad_alloc&) {
    return std::nullopt;
  } catch (const std::system_error& error) {
    EXPECT_EQ(error.code(), std::errc::resource_unavailable_try_again);
    return std::nullopt;
  }
}

/// A thread remembers its last errors that have suppressed ones. These take the place of all
/// others.
std::int64_t live_allocations_but_recent_errors() {
  for (int count = 0; count < 16; ++count) {
    add_suppressed(std::make_exception_ptr(Planned()), std::make_exception_ptr(Planned()));
  }
  return live_allocations();
}

/// Runs `attempt` with its first request failing, then its second, and so on; first alone, and then
/// with all that follow. It must give `answer` or that failure's error, and leave nothing behind.
void fail_each_request(Resource resource, int answer, int (*attempt)()) {
  // These make what lasts until exit. Only some orders of events would reach the first two.
  set_unhandled_error_reporter({});
  static_cast<void>(dispatchers::unconfined().executor().timers());
  ASSERT_EQ(attempt(), answer);
  int errors = 0;
  for (const bool lasts : {false, true}) {
    bool has_struck = true;
    for (std::int64_t granted = 0; has_struck; ++granted) {
      SCOPED_TRACE(testing::Message() << granted << " granted, lasting: " << lasts);
      const std::int64_t live_before = live_allocations_but_recent_errors();
      std::optional<int> given;
      {
        const Shortage shortage(resource, granted, lasts);
        given = answer_of(attempt);
        has_struck = shortage.has_struck();
      }
      ASSERT_EQ(live_allocations_but_recent_errors(), live_before);
      ASSERT_EQ(dump_coroutines(), "no coroutines\n");
      ASSERT_TRUE(given ? given == answer : has_struck) << testing::PrintToString(given);
      errors += given ? 0 : 1;
    }
  }
  EXPECT_GT(errors, 0);
}

template <auto Body>
int on_this_thread() {
  return run_blocking(Body);
}

template <auto Body>
int on_a_pool() {
  const ThreadPool pool(3, "a name too long for a short string");
  return run_blocking(pool.dispatcher(), Body);
}

template <auto Body>
void fail_each_allocation(int answer) {
  fail_each_request(Resource::memory, answer, on_this_thread<Body>);
  fail_each_request(Resource::memory, answer, on_a_pool<Body>);
}

Task<int> later(int value) {
  co_await delay(1us);
  co_return value;
}

int sum_of(const std::vector<int>& values) { return std::reduce(values.begin(), values.end()); }

Task<int> job_tree(Scope& scope) {
  const Job idle = scope.launch(CoroutineName("idle"), await_cancellation());
  idle.invoke_on_completion([](const Result<>& /*outcome*/) {});
  std::vector<Deferred<int>> parts;
  for (const auto start :
       {CoroutineStart::dispatched, CoroutineStart::lazy, CoroutineStart::undispatched}) {
    parts.push_back(scope.async(start, with_timeout(1h, later(1))));
  }
  int sum = sum_of(co_await await_all(parts));
  sum += co_await try_finally(later(10), delay(1us));
  sum += co_await race(later(100), later(100));
  co_await idle.cancel_and_join();
  co_return sum;
}

TEST(OutOfMemory, InJobTree) { fail_each_allocation<job_tree>(113); }

Task<int> groups() {
  const auto pair = [](int value) -> Task<int> {
    const auto with_job = [](Scope& /*own*/) { return 1; };
    const auto [first, second] = co_await when_all(with_job, later(value));
    static_cast<void>(co_await current_job());
    co_return first + second;
  };
  co_return co_await parallel_reduce(std::views::iota(0, 4), 0, pair, std::plus());
}

TEST(OutOfMemory, InGroups) { fail_each_allocation<groups>(10); }

Task<int> shared_calls() {
  SingleFlight<int, int> flights([](const int& key) -> Task<int> {
    co_await non_cancellable(delay(1us));
    co_await delay(key * 1h);
    co_return key + 1;
  });
  const auto leave_early = [&](Scope& scope) {
    scope.launch(CoroutineStart::undispatched, flights.get(1)).cancel();
  };
  const auto ask = [&]() -> Task<int> {
    co_await coroutine_scope(leave_early);
    const auto [first, second] = co_await when_all(flights.get(0), flights.get(0));
    co_return first + second;
  };
  const Result<int> answer = co_await outcome_of(ask());
  EXPECT_EQ(flights.size(), 0U);
  co_return co_await unwrap(answer);
}

TEST(OutOfMemory, InSingleFlight) { fail_each_allocation<shared_calls>(2); }

Task<int> limited_borrowers() {
  RateLimiter limiter({.rate = 100'000});
  ResourcePool<int> pool({.capacity = 1}, [] { return later(1); });
  const auto borrow = [&]() -> Task<int> {
    co_await limiter.acquire();
    const Lease<int> lease = co_await pool.acquire();
    co_return co_await later(*lease);
  };
  const auto [first, second] = co_await when_all(borrow, borrow);
  co_return first + second;
}

TEST(OutOfMemory, InRateLimiterAndResourcePool) { fail_each_allocation<limited_borrowers>(2); }

Task<> fail_when_cancelled() {
  co_await outcome_of(await_cancellation());
  throw Planned();
}

Task<int> many_errors() {
  const Result<> outcome = co_await outcome_of(coroutine_scope([](Scope& scope) -> Task<> {
    for (int child = 0; child < 3; ++child) {
      scope.launch(CoroutineStart::undispatched,
                   try_finally(fail_when_cancelled(), [] { throw Planned(); }));
    }
    throw Planned();
  }));
  try {
    outcome.value();
  } catch (const Planned&) {
    co_return 1;
  }
  co_return 0;
}

TEST(OutOfMemory, WhileErrorsAreCombined) { fail_each_allocation<many_errors>(1); }

Task<int> limited_view() {
  const Dispatcher view = (co_await current_context()).dispatcher()->limited_parallelism(3);
  const auto on_view = [view](int value) -> Task<int> { return with_context(view, later(value)); };
  const std::vector<int> inputs{1, 2, 3, 4};
  co_return sum_of(co_await map_concurrent(inputs, 4, on_view));
}

TEST(OutOfMemory, OnLimitedView) { fail_each_allocation<limited_view>(10); }

Task<> count_to_three(ProducerScope<int>& out) {
  for (int number = 1; number <= 3; ++number) co_await out.send(number);
}

// The error is caught, so nothing cancels what a half-made producer has left in the scope.
Task<int> produce_and_catch(Scope& scope) {
  std::optional<ReceiveChannel<int>> numbers;
  try {
    numbers = produce<int>(scope, unlimited, count_to_three);
  } catch (const std::bad_alloc&) {
    co_return 6;
  }
  int sum =
      co_await select(on_receive(*numbers, std::identity()), on_timeout(1h, [] { return 0; }));
  while (const std::optional<int> number = co_await numbers->next()) sum += *number;
  co_return sum;
}

TEST(OutOfMemory, InProducer) { fail_each_allocation<produce_and_catch>(6); }

Task<int> abandoned_waits(Scope& scope) {
  const auto silent = produce<int>(scope, [](ProducerScope<int>&) { return unwind(); });
  const Result<int> received = co_await outcome_of(silent.receive());
  const Result<> resumed = co_await outcome_of(suspend_coroutine<void>([](auto /*dropped*/) {}));
  co_return int{received.is_failure()} + int{resumed.is_failure()};
}

TEST(OutOfMemory, WhileWaitsAreAbandoned) { fail_each_allocation<abandoned_waits>(2); }

Task<int> cold_flow() {
  const Flow<int> numbers = flow_of(1, 2, 3);
  const auto twice = [](int number) { return flow_of(number, number); };
  co_return sum_of(co_await (numbers | flows::buffer(1) | flows::zip(numbers, std::plus()) |
                             flows::flat_map_merge(2, twice) | flows::to_vector()));
}

TEST(OutOfMemory, InColdFlow) { fail_each_allocation<cold_flow>(24); }

// Enough elements for the buffer to grow, also while a publisher waits.
Task<int> hot_flow(Scope& scope) {
  constexpr int count = 70;
  const MutableSharedFlow<int> ones(0, 3);
  const auto taken =
      scope.async(CoroutineStart::undispatched, ones | flows::take(count) | flows::to_vector());
  for (int sent = 0; sent < count + 3; ++sent) co_await ones.emit(1);
  co_return sum_of(co_await taken.await());
}

TEST(OutOfMemory, InHotFlow) { fail_each_allocation<hot_flow>(70); }

int owned_scope() {
  const ThreadPool pool(2);
  CoroutineScope scope(pool.dispatcher());
  scope.launch(CoroutineStart::undispatched, []() -> Task<> {
    co_await outcome_of(await_cancellation());
    co_await outcome_of(non_cancellable(delay(1ms)));
  });
  return 1;
}

TEST(OutOfMemory, WhileOwnedScopeIsDestroyed) {
  const auto previous = set_unhandled_error_reporter([](const UnhandledError& /*report*/) {});
  fail_each_request(Resource::memory, 1, owned_scope);
  set_unhandled_error_reporter(previous);
}

TEST(OutOfMemory, UnhandledErrorIsStillPrinted) {
  const UnhandledError report{std::make_exception_ptr(Planned()), {}, {}};
  testing::internal::CaptureStderr();
  {
    const Shortage shortage(Resource::memory);
    report_unhandled_error(report);
  }
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("unhandled error"));
}

TEST(OutOfMemory, FreeListsGrowOnceThereIsMemoryAgain) {
  constexpr std::size_t size_class = 7;
  {
    const Shortage shortage(Resource::mappings);
    EXPECT_THROW(static_cast<void>(detail::process_state().depot.take(size_class)), std::bad_alloc);
  }
  detail::Block* const batch = detail::process_state().depot.take(size_class);
  EXPECT_EQ(batch->batch_length, detail::full_batch_length(size_class));
  detail::process_state().depot.give(size_class, batch, batch->batch_length);
}

TEST(OutOfThreads, ForPoolOrItsTimers) {
  fail_each_request(Resource::threads, 113, on_a_pool<job_tree>);
}

/// Starts a second timer while the first is still trying to start the queue's thread.
class UnservedQueue final : public TimerQueue, private Timer {
 public:
  bool second_was_refused = false;

 private:
  void on_earlier_deadline() override {
    if (!std::exchange(has_been_called_, true)) {
      try {
        static_cast<void>(start(*this, 2h));
      } catch (const Planned&) {
        second_was_refused = true;
      }
    }
    throw Planned();
  }
  void fire(HeldLock& /*lock*/, bool /*closed*/) noexcept override {}

  bool has_been_called_ = false;
};

TEST(OutOfThreads, NoTimerCountsOnThreadThatAnotherFailsToStart) {
  struct Idle final : Timer {
    void fire(HeldLock& /*lock*/, bool /*closed*/) noexcept override {}
  } first;
  UnservedQueue queue;
  EXPECT_THROW(static_cast<void>(first.start(queue, 1h)), Planned);
  EXPECT_TRUE(queue.second_was_refused);
  EXPECT_EQ(queue.peek_deadline(), Instant::max());
}

TEST(OutOfThreads, StandardDispatchersStartLater) {
  const auto on_cpu = [] { return run_blocking(dispatchers::cpu(), [] { return 1; }); };
  const auto with_shared_timers = [] { return run_blocking(dispatchers::unconfined(), later(1)); };
  {
    const Shortage shortage(Resource::threads);
    EXPECT_THROW(on_cpu(), std::system_error);
    EXPECT_THROW(with_shared_timers(), std::system_error);
  }
  EXPECT_EQ(on_cpu(), 1);
  EXPECT_EQ(with_shared_timers(), 1);
}

TEST(OutOfThreads, IoRefusesWorkOnlyIfItHasNoThreadAtAll) {
  const testing_support::ErrorReports reports;
  const auto on_io = [](int value) -> Task<int> {
    return with_context(dispatchers::io(), [value] { return value; });
  };
  {
    const Shortage shortage(Resource::threads);
    EXPECT_THROW(run_blocking(on_io(1)), Abandoned);
  }
  EXPECT_THAT(reports.descriptions(), testing::ElementsAre(testing::HasSubstr("system_error")));
  const Shortage shortage(Resource::threads, 1);
  EXPECT_EQ(sum_of(run_blocking(map_concurrent(std::vector(20, 1), 20, on_io))), 20);
}

TEST(OutOfThreads, MemoryIsTrimmedOnceTheTrimmerCanStart) {
  constexpr std::size_t size_class = 9;
  std::vector<detail::Block*> batches(200);
  for (detail::Block*& batch : batches) batch = detail::process_state().depot.take(size_class);
  const std::size_t peak = detail::pool_reserved_bytes();
  const auto give_last = [&] {
    detail::Block* const batch = batches.back();
    if (detail::process_state().depot.give(size_class, batch, batch->batch_length)) {
      detail::runtime().trim_later();
    }
    batches.pop_back();
  };
  {
    const Shortage shortage(Resource::threads);
    while (batches.size() > 1) give_last();
    EXPECT_TRUE(shortage.has_struck());
  }
  EXPECT_EQ(detail::pool_reserved_bytes(), peak);
  give_last();
  while (detail::pool_reserved_bytes() == peak) std::this_thread::sleep_for(10ms);
}

}  // namespace
}  // namespace galpi
