#include "group_ops.hpp"

#include <functional>
#include <ranges>

#include <galpi/galpi.hpp>

namespace soak {
namespace {

using namespace galpi;

// Each frame holds an Env, so one that is left behind is found.
Task<int> count_leaves(trace::Env env, int depth) {
  if (depth == 0) co_return 1;
  const auto child = [&](int /*index*/) { return count_leaves(env, depth - 1); };
  co_return co_await parallel_reduce(std::views::iota(0, 3), 0, child, std::plus());
}

}  // namespace

Task<> run_among_siblings(const trace::Env& env, const trace::Node& op) {
  const auto [before, inner] =
      co_await when_all(count_leaves(env, 2), when_all(run_block(env, op), count_leaves(env, 2)));
  if (before != 9 || std::get<1>(inner) != 9) env.world->refuse("a child was lost or repeated");
}

}  // namespace soak
