// How long work waits on a loaded pool, counted in the load's steps. The pool has one thread unless
// a test needs two, so that a busy machine cannot change the count by much.

#include <algorithm>
#include <atomic>
#include <functional>
#include <latch>

#include "support/runtime_test.hpp"

namespace galpi {
namespace {

class Fairness : public testing::Test {
 protected:
  ~Fairness() override {
    scope.cancel();
    scope.job().join_blocking();
  }

  /// It is longer than a time slice.
  void step() {
    std::this_thread::sleep_for(1ms);
    ++steps;
  }

  Task<> step_in_children(Scope& own) {
    for (;;) co_await own.launch([this] { step(); }).join();
  }

  Task<> step_and_yield() {
    for (;;) {
      step();
      co_await yield();
    }
  }

  void launch_batches(int count) {
    for (int index = 0; index < count; ++index) {
      scope.launch([this](Scope& own) { return step_in_children(own); });
    }
  }

  void grow_slow_tree(Scope& own, int depth) {
    if (depth == 0) return step();
    for (int child = 0; child < 2; ++child) {
      own.launch([this, depth](Scope& inner) { grow_slow_tree(inner, depth - 1); });
    }
  }

  /// The most steps of the load that pass during one of a few requests, each with two children.
  int longest_request() {
    block_until([this] { return steps > 20; });
    int longest = 0;
    for (int round = 0; round < 20; ++round) {
      int before = 0;
      const Job request = scope.launch([&]() -> Task<> {
        before = steps;
        co_await coroutine_scope([](Scope& own) {
          // Each uses up a slice, so that the load comes in between.
          for (int child = 0; child < 2; ++child)
            own.launch([] { std::this_thread::sleep_for(200us); });
        });
        longest = std::max(longest, steps - before);
      });
      request.join_blocking();
    }
    return longest;
  }

  /// The steps that pass between the first and the last of the calls of arrive().
  void arrive() {
    if (arrivals++ == 0) first_arrival = steps;
    spread = steps - first_arrival;
  }

  std::atomic<int> steps = 0;
  std::atomic<int> arrivals = 0;
  int first_arrival = 0;
  int spread = 0;
  const ThreadPool pool{1};
  CoroutineScope scope{pool.dispatcher()};
};

TEST_F(Fairness, ARequestIsNotBuriedUnderABatchsNewerLaunches) {
  launch_batches(4);
  EXPECT_LT(longest_request(), 200);
}

TEST_F(Fairness, ARequestIsNotBuriedUnderATree) {
  scope.launch([this](Scope& own) { grow_slow_tree(own, 30); });
  EXPECT_LT(longest_request(), 200);
}

TEST_F(Fairness, ARequestDoesNotWaitForAllThatWasLaunchedBeforeIt) {
  scope.launch([this](Scope& own) {
    for (int index = 0; index < 10'000; ++index) own.launch([this] { step(); });
  });
  EXPECT_LT(longest_request(), 200);
}

TEST_F(Fairness, WorkersThatAreLaunchedTogetherStartTogether) {
  constexpr int count = 50;
  scope.launch([this](Scope& own) {
    for (int index = 0; index < count; ++index) {
      own.launch([this](Scope& worker) {
        arrive();
        return step_in_children(worker);
      });
    }
  });
  block_until([this] { return arrivals == count; });
  scope.cancel();
  scope.job().join_blocking();
  EXPECT_LT(spread, 10 * count);
}

TEST_F(Fairness, CoroutinesThatEachLaunchTheirSuccessorTakeTurns) {
  constexpr int count = 50;
  const std::function<void()> relaunch = [&] {
    step();
    scope.launch(relaunch);
  };
  scope.launch([&] {
    for (int index = 0; index < count; ++index) {
      scope.launch([&] {
        arrive();
        relaunch();
      });
    }
  });
  block_until([this] { return arrivals == count; });
  scope.cancel();
  scope.job().join_blocking();
  EXPECT_LT(spread, 10 * count);
}

TEST_F(Fairness, DelaysThatFallDueTogetherDoNotEachWaitForAStep) {
  constexpr int count = 1000;
  const Job sleepers = scope.launch([this](Scope& own) {
    for (int index = 0; index < count; ++index) {
      own.launch(CoroutineStart::undispatched, [this]() -> Task<> {
        co_await delay(1ms);
        arrive();
      });
    }
    scope.launch(step_and_yield());
    launch_batches(2);
    step();
  });
  sleepers.join_blocking();
  EXPECT_LT(spread, count / 2);
}

TEST_F(Fairness, CoroutinesThatAreWokenTogetherDoNotEachWaitForAStep) {
  constexpr int count = 1000;
  const CompletableDeferred<> signal;
  const Job waiters = scope.launch([&](Scope& own) {
    for (int index = 0; index < count; ++index) {
      own.launch(CoroutineStart::undispatched, [&]() -> Task<> {
        co_await signal.await();
        arrive();
      });
    }
    scope.launch([this](Scope& tree) { grow_slow_tree(tree, 30); });
    signal.complete();
  });
  waiters.join_blocking();
  EXPECT_LT(spread, count / 2);
}

// Short turns make a worker read the clock seldom.
TEST_F(Fairness, ARequestWaitsForFewLongTurnsThatFollowShortOnes) {
  for (const int short_turns : {5000, 5016, 5032, 5048}) {
    std::atomic<bool> has_begun = false;
    std::atomic<bool> is_requested = false;
    scope.launch([&, short_turns]() -> Task<> {
      for (int turn = 0; turn < short_turns; ++turn) co_await yield();
      // From this thread, it would not arrive as work from outside does.
      std::thread([&] {
        scope.launch([&](Scope& own) {
          for (int child = 0; child < 70; ++child) {
            own.launch([&] {
              has_begun = true;
              block_until([&] { return is_requested.load(); });
              step();
            });
          }
        });
      }).join();
    });
    block_until([&] { return has_begun.load(); });
    const int before = steps;
    int passed = 0;
    const Job request = scope.launch([&] { passed = steps - before; });
    is_requested = true;
    request.join_blocking();
    for (const Job& job : scope.job().children()) job.join_blocking();
    EXPECT_LE(passed, 6);
  }
}

TEST_F(Fairness, AViewGivesWayAfterALongStep) {
  scope.launch(pool.dispatcher().limited_parallelism(1), step_and_yield());
  const int passed = run_blocking(pool.dispatcher(), [this]() -> Task<int> {
    const int before = steps;
    for (int round = 0; round < 10; ++round) co_await yield();
    co_return steps - before;
  });
  EXPECT_LE(passed, 10);
}

// This would hang if only an idle worker took another's work.
TEST_F(Fairness, ABusyWorkerServesTheQueueOfOneThatIsStuck) {
  const ThreadPool two(2);
  CoroutineScope both(two.dispatcher());
  std::latch are_apart(2);
  both.launch([&]() -> Task<> {
    are_apart.arrive_and_wait();
    for (;;) co_await yield();
  });
  const Job stuck = both.launch([&](Scope& own) {
    are_apart.arrive_and_wait();
    const CompletableDeferred<> signal;
    const Job woken = own.launch(CoroutineStart::undispatched, signal.await());
    signal.complete();
    const Job started = own.launch([] {});
    block_until([&] { return woken.is_completed() && started.is_completed(); });
  });
  stuck.join_blocking();
  EXPECT_EQ(ending_of(stuck), "success");
}

/// Counts the jobs of a tree that have been launched and have not ended.
class Tree {
 public:
  enum class Shape : std::uint8_t { plain, yielding, two_phases };

  explicit Tree(Shape shape) : shape_(shape) {}

  /// With about 100,000 leaves.
  int peak() {
    const ThreadPool pool(2);
    run_blocking(pool.dispatcher(), node(shape_ == Shape::two_phases ? 4 : 5));
    return peak_;
  }

 private:
  Task<> node(int depth) {
    if (shape_ == Shape::yielding) co_await yield();
    const int phases = depth == 0 ? 0 : shape_ == Shape::two_phases ? 2 : 1;
    for (int phase = 0; phase < phases; ++phase) {
      co_await coroutine_scope([this, depth](Scope& scope) {
        if (const int now = live_ += 10; now > peak_) peak_ = now;
        for (int child = 0; child < 10; ++child) scope.launch(node(depth - 1));
      });
    }
    --live_;
  }

  const Shape shape_;
  std::atomic<int> live_ = 1;
  std::atomic<int> peak_ = 0;
};

TEST(TreeOfJobs, IsNotWalkedBreadthFirst) {
  EXPECT_LT(Tree(Tree::Shape::plain).peak(), 10'000);
  EXPECT_LT(Tree(Tree::Shape::two_phases).peak(), 10'000);
  EXPECT_LT(Tree(Tree::Shape::yielding).peak(), 25'000);
}

}  // namespace
}  // namespace galpi
