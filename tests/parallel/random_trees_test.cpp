// Random trees of children: beside the same trees written with async, and on real threads.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <random>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include <galpi/galpi.hpp>
#include <galpi/test/explore.hpp>

#include "support/joining_thread.hpp"
#include "support/runtime_test.hpp"
#include "support/stress.hpp"

namespace galpi {
namespace {

enum class Act : std::uint8_t {
  nothing,
  sleep,
  yield,
  fail,
  cancel_itself,
  launch,
  slow_cleanup,
  failing_cleanup,
  group,
  guarded_group,
  timed_group,
};

struct Node {
  int id;
  Act act;
  std::chrono::nanoseconds time;  // No two things happen at once, so the order of starts is free.
  std::vector<std::vector<Node>> groups = {};  // One after another.
};

class TreeMaker {
 public:
  TreeMaker(unsigned seed, std::chrono::nanoseconds longest, bool may_fail)
      : random_(seed), longest_(longest), may_fail_(may_fail) {}

  Node make(int depth) {
    Node node{++count_, Act::nothing, 1ns + longest_ / 1'000'000 * below(1'000'000)};
    if (depth == 0 || below(6) == 0) {
      if (below(2) == 0) node.act = below(2) == 0 ? Act::sleep : Act::yield;
      if (may_fail_ && below(10) == 0) node.act = static_cast<Act>(3 + below(5));
      return node;
    }
    node.act = may_fail_ && below(2) == 0 ? static_cast<Act>(9 + below(2)) : Act::group;
    node.groups.resize(1 + below(2));
    for (std::vector<Node>& group : node.groups) {
      for (unsigned left = below(4) + 1; left > 0; --left) group.push_back(make(depth - 1));
    }
    return node;
  }

 private:
  unsigned below(unsigned limit) { return static_cast<unsigned>(random_() % limit); }

  std::mt19937 random_;
  std::chrono::nanoseconds longest_;
  bool may_fail_;
  int count_ = 0;
};

std::string name_of(const Result<int>& result) {
  if (result.is_success()) return std::to_string(result.value());
  std::string ending = ending_of(result);
  if (result.is_failure() && !ending.starts_with("error")) return "abandoned";
  return ending;
}

class TreeRun {
 public:
  TreeRun(bool uses_async, TestScope* test) : uses_async_(uses_async), test_(test) {}

  Task<int> run(const Node& node) {
    const Tracked alive(frames);
    log(node, "begins");
    const OnExit exit([&] { log(node, std::uncaught_exceptions() > 0 ? "is cut" : "returns"); });
    int sum = node.id;
    for (const std::vector<Node>& group : node.groups) sum += co_await run_within(node, group);
    if (node.act == Act::yield) co_await yield();
    if (node.act == Act::sleep || node.act == Act::fail || node.act == Act::cancel_itself) {
      co_await delay(node.time);
    }
    if (node.act == Act::fail) throw error_of(node);
    if (node.act == Act::cancel_itself) co_await unwind();
    if (node.act == Act::launch) (co_await current_scope()).launch(clean_up(node));
    if (node.act == Act::slow_cleanup || node.act == Act::failing_cleanup) {
      co_await try_finally(delay(node.time * 2), [&] { return clean_up(node); });
    }
    co_return sum;
  }

  LiveCounter frames;
  Texts events;

 private:
  static std::runtime_error error_of(const Node& node) {
    return std::runtime_error("error " + std::to_string(node.id));
  }

  void log(const Node& node, const std::string& event) {
    if (!test_) return;
    events.push_back(std::to_string(test_->elapsed().count()) + " ns: " + std::to_string(node.id) +
                     ' ' + event);
  }

  Task<> clean_up(const Node& node) {
    const Tracked alive(frames);
    co_await delay(node.time);
    log(node, "has cleaned up");
    if (node.act == Act::failing_cleanup) throw error_of(node);
  }

  Task<int> run_within(const Node& node, const std::vector<Node>& group) {
    if (node.act == Act::group) co_return co_await run_all(group);
    if (node.act == Act::timed_group) {
      const auto sum = co_await with_timeout_or_null(node.time, run_all(group));
      co_return sum.value_or(-1);
    }
    const Result<int> result = co_await outcome_of(run_all(group));
    log(node, "sees " + name_of(result));
    co_await ensure_active();
    co_return result.is_success() ? result.value() : -2;
  }

  Task<int> run_all(const std::vector<Node>& group) {
    const auto child = [this](const Node& node) { return run(node); };
    std::vector<int> values;
    if (uses_async_) {
      values = co_await coroutine_scope([&](Scope& scope) {
        std::vector<Deferred<int>> children(group.size());
        for (std::size_t at = 0; at < group.size(); ++at)
          children[at] = scope.async(run(group[at]));
        return await_all(children);
      });
    } else if (group.size() == 2) {
      const auto [first, second] = co_await when_all(run(group[0]), run(group[1]));
      co_return first + second;
    } else if (group.size() == 3) {
      co_return co_await parallel_reduce(group, 0, child, std::plus());
    } else {
      const auto tasks = group | std::views::transform(child);
      values = co_await when_all(tasks);
    }
    int sum = 0;
    for (const int value : values) sum += value;
    co_return sum;
  }

  bool uses_async_;
  TestScope* test_;
};

Texts trace_of(const Node& tree, bool uses_async) {
  Texts events;
  run_test([&](TestScope& test) -> Task<> {
    TreeRun run(uses_async, &test);
    const Result<int> result = co_await outcome_of(run.run(tree));
    co_await join_all(test.job().children());
    EXPECT_EQ(run.frames.live(), 0);
    events = std::move(run.events);
    std::ranges::sort(events);
    events.push_back(name_of(result));
  });
  return events;
}

// The root is a group, so that no leaf acts on the test's own job.
Node tree_of(TreeMaker maker, int depth) {
  return {0, Act::group, {}, {{maker.make(depth), maker.make(depth)}}};
}

int sum_of_ids(const Node& node) {
  int sum = node.id;
  for (const Node& child : node.groups | std::views::join) sum += sum_of_ids(child);
  return sum;
}

TEST(RandomTrees, EachEventComesWhenItDoesWithAsync) {
  for (int seed = 0; seed < stress_rounds(400); ++seed) {
    const Node tree = tree_of({static_cast<unsigned>(seed), 1000s, true}, seed % 4);
    ASSERT_EQ(trace_of(tree, false), trace_of(tree, true)) << "seed " << seed;
  }
}

TEST(RandomTrees, NoOrderOrCancellationLeavesAChildBehind) {
  for (unsigned seed = 0; seed < 5; ++seed) {
    const Node tree = tree_of({seed, 1000s, true}, 2);
    explore({.schedules = 60, .has_failed = HasFailure}, [&]() -> Task<> {
      TreeRun run(false, nullptr);
      static_cast<void>(co_await outcome_of(run.run(tree)));
      EXPECT_EQ(run.frames.live(), 0);
    });
  }
}

TEST(RandomTrees, ThreadsRunEachChildOnce) {
  for (const std::size_t threads : {2U, 7U}) {
    const ThreadPool pool(threads);
    for (int seed = 0; seed < stress_rounds(40); ++seed) {
      const Node tree = tree_of({static_cast<unsigned>(seed), 1ms, false}, 4);
      TreeRun run(false, nullptr);
      ASSERT_EQ(run_blocking(pool.dispatcher(), run.run(tree)), sum_of_ids(tree));
    }
  }
}

TEST(RandomTrees, ErrorsCancelsAndDumpsOnThreadsLeaveNoChildBehind) {
  const ThreadPool pool(4);
  std::atomic<bool> is_over{false};
  const JoiningThread dumper(
      [&] { block_until([&] { return dump_coroutines().empty() || is_over; }); });
  const OnExit stop([&] { is_over = true; });
  for (int seed = 0; seed < stress_rounds(200); ++seed) {
    const Node tree = tree_of({static_cast<unsigned>(seed), 1ms, true}, 4);
    TreeRun run(false, nullptr);
    CoroutineScope scope(pool.dispatcher());
    const Job job = scope.launch([&]() -> Task<> {
      static_cast<void>(co_await outcome_of(run.run(tree)));
      EXPECT_EQ(run.frames.live(), 0);
    });
    std::this_thread::sleep_for(20us * (seed % 50));
    if (seed % 2 == 0) job.cancel();
    run_blocking(job.join());
  }
}

Task<std::int64_t> count_leaves(int depth) {
  if (depth == 0) co_return 1;
  const auto [left, right] = co_await when_all(count_leaves(depth - 1), count_leaves(depth - 1));
  co_return left + right;
}

// Thieves meet the lane at its claims, since the children are no more than calls.
TEST(RandomTrees, TinyChildrenAreNeitherLostNorRepeated) {
  const ThreadPool pool(4);
  run_blocking(pool.dispatcher(), when_all([]() -> Task<> {
                 for (int round = 0; round < stress_rounds(3'000); ++round) {
                   const std::int64_t leaves = co_await count_leaves(round % 9);
                   EXPECT_EQ(leaves, std::int64_t{1} << (round % 9));
                 }
               }));
}

}  // namespace
}  // namespace galpi
