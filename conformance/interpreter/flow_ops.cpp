// The ops of the tier "flows" that feed and collect a cold flow.

#include <galpi/galpi.hpp>

#include "flow_stages.hpp"
#include "world.hpp"

namespace trace {
namespace {

using namespace galpi;

Task<> emit(const Env& env, const Node& op) {
  if (env.collector) return env.collector->emit(env.value(op));
  if (!env.producer) throw InvalidProgram("emit outside a flow");
  return env.producer->send(env.value(op));
}

Task<> close_flow(const Env& env, const Node& /*op*/) {
  if (!env.producer) throw InvalidProgram("close_flow outside a channel_flow");
  env.producer->close();
  co_return;
}

Task<> collect(const Env& env, const Node& op) {
  const auto consume = [&env, &op](Long element) {
    env.log("got " + std::to_string(element));
    return run_block(env.with_item(element), op);
  };
  if (op.op() == "collect") return build_flow(env, op) | flows::collect(consume);
  return build_flow(env, op) | flows::collect_latest(consume);
}

Task<> first(const Env& env, const Node& op) {
  const std::optional<Long> element = co_await (build_flow(env, op) | flows::first_or_null());
  if (!element) throw ProgramError("Empty");
  env.log("first " + std::to_string(*element));
}

Task<> to_list(const Env& env, const Node& op) {
  const std::vector<Long> elements = co_await (build_flow(env, op) | flows::to_vector());
  std::string list;
  for (const Long element : elements) list += (list.empty() ? "" : ",") + std::to_string(element);
  env.log("list [" + list + ']');
}

Task<> last_or_null(const Env& env, const Node& op) {
  const std::optional<Long> element = co_await (build_flow(env, op) | flows::last_or_null());
  env.log("last " + (element ? std::to_string(*element) : "none"));
}

Task<> single_or_null(const Env& env, const Node& op) {
  const std::optional<Long> element = co_await (build_flow(env, op) | flows::single_or_null());
  env.log("single " + (element ? std::to_string(*element) : "none"));
}

Task<> produce_in(const Env& env, const Node& op) {
  Scope scope = co_await current_scope();
  env.bind(op, build_flow(env, op) | flows::produce_in(scope));
}

}  // namespace

OpTable flow_ops() {
  return {
      {"emit", emit},
      {"close_flow", close_flow},
      {"collect", collect},
      {"collect_latest", collect},
      {"first", first},
      {"last_or_null", last_or_null},
      {"single_or_null", single_or_null},
      {"to_list", to_list},
      {"produce_in", produce_in},
  };
}

}  // namespace trace
