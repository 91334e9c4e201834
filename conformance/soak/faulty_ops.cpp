#include "faulty_ops.hpp"

#include <galpi/job/owned_scope.hpp>

namespace soak {
namespace {

using galpi::Task;
using trace::Env;
using trace::Node;

Task<> launch_outside_tree(const Env& env, const Node& op) {
  auto* const stray = new galpi::CoroutineScope(env.world->main());
  stray->launch(galpi::CoroutineStart::undispatched, run_block(env, op));
  co_return;
}

Task<> skip_finally(const Env& env, const Node& op) { return run_block(env, op); }

Task<> repeat_finally(const Env& env, const Node& op) {
  co_await run_block(env, op, "finally");
  co_await run_block(env, op, "finally");
}

Task<> leak_frame(const Env& env, const Node& op) {
  [[maybe_unused]] const auto* const never_run = new Task<>(run_block(env, op));
  co_return;
}

}  // namespace

trace::OpRunner runner_with_faults(const Node& op) {
  static const trace::OpTable faulty{
      {"launch_outside_tree", launch_outside_tree},
      {"skip_finally", skip_finally},
      {"repeat_finally", repeat_finally},
      {"leak_frame", leak_frame},
  };
  const auto runner = faulty.find(op.op());
  return runner == faulty.end() ? trace::runner_of(op) : runner->second;
}

}  // namespace soak
