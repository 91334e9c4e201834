// The workloads of fork and join.

#include <sys/resource.h>

#include <array>
#include <functional>
#include <ranges>
#include <span>
#include <vector>

#include "workload.hpp"

namespace bench {
namespace {

using namespace galpi;
using peer::sum_below;

Task<Long> fib(Long n) {
  if (n < 2) co_return n;
  const auto [left, right] = co_await when_all(fib(n - 1), fib(n - 2));
  co_return left + right;
}

Task<Long> skynet(Long first, Long size) {
  if (size == 1) co_return first;
  const auto child = [first, size](int index) {
    return skynet(first + index * (size / 10), size / 10);
  };
  co_return co_await parallel_reduce(std::views::iota(0, 10), 0, child, std::plus());
}

constexpr std::size_t board_size = 12;
using Board = std::array<char, board_size>;  // The column of each row's queen.

bool is_safe(const Board& board, std::size_t row, int column) {
  for (std::size_t above = 0; above < row; ++above) {
    const int across = board[above] - column;
    const auto down = static_cast<int>(row - above);
    if (across == 0 || across == down || across == -down) return false;
  }
  return true;
}

Task<Long> nqueens(std::size_t row, Board board) {
  if (row == board_size) co_return 1;
  Board safe;
  std::size_t count = 0;
  for (char column = 0; column < char{board_size}; ++column) {
    if (is_safe(board, row, column)) safe[count++] = column;
  }
  const auto child = [&](char column) {
    Board next = board;
    next[row] = column;
    return nqueens(row + 1, next);
  };
  co_return co_await parallel_reduce(std::span(safe.data(), count), 0, child, std::plus());
}

// With a job for each call.
template <bool AtOnce>
Task<Long> fib_async(Long n) {
  if (n < 2) co_return n;
  co_return co_await coroutine_scope([n](Scope& scope) -> Task<Long> {
    const Deferred<Long> first = scope.async(fib_async<AtOnce>(n - 1));
    const Deferred<Long> second = scope.async(fib_async<AtOnce>(n - 2));
    if constexpr (AtOnce) {
      const auto [left, right] = co_await await_all(first, second);
      co_return left + right;
    } else {
      const Long left = co_await first.await();
      co_return left + co_await second.await();
    }
  });
}

template <bool AtOnce>
double fib_with_jobs() {
  return on_two_threads(2'692'537, 832'040, [](Long /*calls*/) { return fib_async<AtOnce>(30); });
}

Task<Long> number(Long value) { co_return value; }

// Each round starts ten children, and then awaits them in turn or all at once.
template <bool AtOnce>
Task<Long> await_rounds(Scope& scope, Long count) {
  Long sum = 0;
  std::vector<Deferred<Long>> children(10);
  for (Long next = 0; next < count;) {
    for (Deferred<Long>& child : children) child = scope.async(number(next++));
    if constexpr (AtOnce) {
      for (const Long value : co_await await_all(children)) sum += value;
    } else {
      for (const Deferred<Long>& child : children) sum += co_await child.await();
    }
  }
  co_return sum;
}

template <bool AtOnce>
double awaiting() {
  return on_one_thread(1'000'000, sum_below(1'000'000), [](Long count) {
    return [count](Scope& scope) { return await_rounds<AtOnce>(scope, count); };
  });
}

constexpr Long fib_calls = 18'454'929, fib_value = 5'702'887;
constexpr Long skynet_tasks = 11'111'111, skynet_sum = sum_below(10'000'000);
constexpr Long queen_tasks = 856'189, queen_solutions = 14'200;

Task<Long> fib_root(Long /*calls*/) { return fib(34); }
Task<Long> skynet_root(Long /*tasks*/) { return skynet(0, 10'000'000); }
Task<Long> nqueens_root(Long /*tasks*/) { return nqueens(0, {}); }

double skynet_peak_megabytes() {
  peer::require(run_blocking(skynet_root(skynet_tasks)) == skynet_sum, "checksum");
  rusage usage{};
  peer::require(getrusage(RUSAGE_SELF, &usage) == 0, "getrusage");
  return static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

const Register registered{
    {"fib_1t", "ns/task", [] { return on_one_thread(fib_calls, fib_value, fib_root); }},
    {"fib_2t", "ns/task", [] { return on_two_threads(fib_calls, fib_value, fib_root); }},
    {"skynet_all_1t", "ns/task",
     [] { return on_one_thread(skynet_tasks, skynet_sum, skynet_root); }},
    {"skynet_all_2t", "ns/task",
     [] { return on_two_threads(skynet_tasks, skynet_sum, skynet_root); }},
    {"skynet_all_peak", "MB", skynet_peak_megabytes},
    {"nqueens_1t", "ns/task",
     [] { return on_one_thread(queen_tasks, queen_solutions, nqueens_root); }},
    {"nqueens_2t", "ns/task",
     [] { return on_two_threads(queen_tasks, queen_solutions, nqueens_root); }},
    {"fib_async", "ns/task", fib_with_jobs<false>},
    {"fib_await_all", "ns/task", fib_with_jobs<true>},
    {"await_in_turn", "ns/child", awaiting<false>},
    {"await_all", "ns/child", awaiting<true>},
};

}  // namespace
}  // namespace bench
