// Sizes at which quadratic time would not end, and a native call for each level would overflow.

#include <galpi/time/timeout.hpp>
#include "helpers.hpp"

namespace galpi::flow_tests {
namespace {

constexpr int many_levels = 200'000;

Flow<int> pages(int page, int last) {
  return flow<int>([=](Out out) -> Task<> {
    co_await out.emit(page);
    if (page < last) co_await out.emit_all(pages(page + 1, last));
  });
}

TEST(RecursiveFlow, TakesLinearTimeAndConstantStack) {
  const auto is_even = [](int page) { return page % 2 == 0; };
  const auto slowly = [](int /*page*/) -> Task<> { co_return; };
  const auto count = run_blocking(pages(1, many_levels) | flows::filter(is_even) |
                                  flows::on_each(slowly) | flows::catch_error([](const auto&) {}) |
                                  flows::take(many_levels / 2 - 1) | flows::count());
  EXPECT_EQ(count, many_levels / 2 - 1);
}

Flow<int> restarted(int times) {
  return breaking() | flows::catch_error([times](Out out, const std::exception_ptr&) -> Task<> {
           if (times > 1) co_await out.emit_all(restarted(times - 1));
         });
}

TEST(RecursiveFlow, MayGoThroughAnErrorHandler) {
  EXPECT_EQ(run_blocking(restarted(many_levels / 4) | flows::count()), many_levels / 4);
}

TEST(RecursiveFlow, NoLevelMayEmitAfterTheDownstreamHasFailed) {
  const Flow<int> stubborn = flow<int>([](Out out) -> Task<> {
    static_cast<void>(co_await outcome_of(out.emit_all(pages(1, 5))));
    co_await out.emit(0);
  });
  const auto refuse_three = [](int page) {
    if (page == 3) throw std::runtime_error("three");
  };
  EXPECT_THROW(run_blocking(stubborn | flows::collect(refuse_three)), Misuse);
}

TEST(RecursiveFlow, AnOuterLevelMayEmitAfterAnInnerOneHasFailedByItself) {
  const Flow<int> inner = breaking() | flows::on_completion([](const Result<>&) {});
  const Flow<int> outer = flow<int>([&](Out out) -> Task<> {
    static_cast<void>(co_await outcome_of(out.emit_all(inner)));
    co_await out.emit(2);
  });
  EXPECT_THAT(run_blocking(outer | flows::to_vector()), ElementsAre(1, 2));
}

TEST(RecursiveFlow, AnInnerLevelMayNotEmitFromAnotherCoroutine) {
  const Flow<int> inner = flow<int>(
      [](Out out) { return coroutine_scope([&out](Scope& scope) { scope.launch(out.emit(1)); }); });
  const Flow<int> outer = flow<int>([&](Out out) { return out.emit_all(inner); });
  EXPECT_THROW(run_blocking(outer | flows::collect()), Misuse);
}

constexpr int many_subscribers = 150'000;

/// Each of them stalls at an element of its own.
Task<> stall_subscribers(MutableSharedFlow<int> events, Scope& scope) {
  const auto stall = [](int /*element*/) { return await_cancellation(); };
  for (int each = 0; each < many_subscribers; ++each) {
    scope.launch(CoroutineStart::undispatched, events | flows::collect(stall));
    co_await events.emit(each);
    co_await yield();
  }
  scope.job().cancel_children();
}

TEST(SharedFlowAtScale, StalledSubscribersLeaveInLinearTime) {
  const MutableSharedFlow<int> events(0, unlimited);
  run_blocking([&](Scope& scope) { return stall_subscribers(events, scope); });
  EXPECT_EQ(events.subscription_count().value(), 0U);
}

TEST(SharedFlowAtScale, DroppingAnElementDoesNotVisitTheSubscribers) {
  const MutableSharedFlow<int> events(0, 1, BufferOverflow::drop_oldest);
  run_blocking([&](Scope& scope) { return stall_subscribers(events, scope); });
  EXPECT_EQ(events.subscription_count().value(), 0U);
}

TEST(LongFlow, MayEmitAgainAfterATimeoutHasEndedItsLoop) {
  const auto numbers = flow<int>([](FlowCollector<int>& out) -> Task<> {
    co_await with_timeout_or_null(10ms, [&]() -> Task<> {
      for (;;) co_await out.emit(0);
    });
    co_await out.emit(1);
  });
  int last = 0;
  run_blocking(numbers | flows::collect([&](int value) -> Task<> {
                 last = value;
                 co_return;
               }));
  EXPECT_EQ(last, 1);
}

}  // namespace
}  // namespace galpi::flow_tests
