// Nothing here may grow the native stack, whatever the compiler and its flags.

#include <galpi/job/try_finally.hpp>

#include "support/runtime_test.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): AddressSanitizer's own switch, if it is there
extern "C" [[gnu::weak]] int __asan_option_detect_stack_use_after_return;

namespace galpi {
namespace {

constexpr int million = 1'000'000;
constexpr int scope_depth = 100'000;

/// Its parameter is how the innermost coroutine ends, and so the outermost.
class Depth : public testing::TestWithParam<const char*> {
 protected:
  // That mode moves locals off the stack that is under test, and sweeps them after every throw,
  // which would take minutes here.
  Depth() {
    if (int* const is_on = &__asan_option_detect_stack_use_after_return) *is_on = 0;
  }

  Task<> bottom() {
    co_await yield();
    if (GetParam() == std::string("failure")) throw std::runtime_error("failure");
    if (GetParam() == std::string("cancelled")) {
      root_.cancel();
      co_await await_cancellation();
    }
  }

  Task<> step() {
    ++levels_;
    co_return;
  }

  Task<> loop() {
    for (int round = 0; round < million; ++round) co_await step();
    co_await bottom();
  }

  Task<> chain(int depth) {
    const OnExit count([this] { ++levels_; });
    Task<> next = depth == 1 ? bottom() : chain(depth - 1);
    co_await next;
  }

  Task<> scopes(int depth) {
    const OnExit count([this] { ++levels_; });
    Task<> next = depth == 1 ? bottom() : scopes(depth - 1);
    co_await coroutine_scope(std::move(next));
  }

  Task<> launches(int depth) {
    ++levels_;
    Scope scope = co_await current_scope();
    scope.launch(depth == 1 ? bottom() : launches(depth - 1));
  }

  // Each level is resumed by the one below it, on whichever thread that runs.
  Task<> unconfined_awaits(int depth) {
    const OnExit count([this] { ++levels_; });
    Scope scope = co_await current_scope();
    const auto child = scope.async(dispatchers::unconfined(),
                                   depth == 1 ? bottom() : unconfined_awaits(depth - 1));
    co_await child.await();
  }

  void expect_levels(Task<> task, int levels) {
    const EventLoop loop;
    CoroutineScope scope(supervising, loop.dispatcher());
    root_ = scope.async(std::move(task));
    root_.join_blocking();
    EXPECT_EQ(ending_of(root_), GetParam());
    EXPECT_EQ(levels_, levels);
  }

 private:
  Job root_;
  int levels_ = 0;
};

TEST_P(Depth, AMillionAwaitsInALoop) { expect_levels(loop(), million); }
TEST_P(Depth, AChainOfAMillionCalls) { expect_levels(chain(million), million); }
TEST_P(Depth, NestedScopes) { expect_levels(scopes(scope_depth), scope_depth); }
TEST_P(Depth, NestedLaunches) { expect_levels(launches(scope_depth), scope_depth); }
TEST_P(Depth, NestedUnconfinedAwaits) {
  expect_levels(unconfined_awaits(scope_depth / 5), scope_depth / 5);
}

INSTANTIATE_TEST_SUITE_P(Ending, Depth, testing::Values("success", "failure", "cancelled"),
                         [](const auto& test) { return std::string(test.param); });

}  // namespace
}  // namespace galpi
