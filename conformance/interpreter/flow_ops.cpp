// The ops of the tier "flows".

#include <galpi/galpi.hpp>

#include "flow_stages.hpp"
#include "world.hpp"

namespace trace {
namespace {

using namespace galpi;

Task<> emit(const Env& env, const Node& op) {
  if (!env.collector) throw InvalidProgram("emit outside a flow");
  return env.collector->emit(env.value(op));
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

Task<> state_flow(const Env& env, const Node& op) {
  co_return env.bind(op, MutableStateFlow<Long>(env.value(op)));
}

Task<> set(const Env& env, const Node& op) {
  co_return env.look_up<MutableStateFlow<Long>>(op, "hot").set(env.value(op));
}

Task<> update(const Env& env, const Node& op) {
  const auto add = [&op](Long value) { return value + op.number("add"); };
  co_return env.look_up<MutableStateFlow<Long>>(op, "hot").update(add);
}

Task<> log_value(const Env& env, const Node& op) {
  const auto settable = env.find<MutableStateFlow<Long>>(op, "hot");
  const Long value = settable ? settable->value() : env.look_up<StateFlow<Long>>(op, "hot").value();
  co_return env.log("value " + op.text("hot") + ' ' + std::to_string(value));
}

std::size_t size_or_zero(const Node& op, std::string_view key) {
  return op.has(key) ? size_of(op, key) : 0;
}

Task<> shared_flow(const Env& env, const Node& op) {
  co_return env.bind(op, MutableSharedFlow<Long>(size_or_zero(op, "replay"),
                                                 size_or_zero(op, "extra"), overflow_of(op)));
}

Task<> publish(const Env& env, const Node& op) {
  co_await env.look_up<MutableSharedFlow<Long>>(op, "hot").emit(env.value(op));
  env.log("published " + op.text("hot") + ' ' + std::to_string(env.value(op)));
}

Task<> try_publish(const Env& env, const Node& op) {
  const bool is_taken = env.look_up<MutableSharedFlow<Long>>(op, "hot").try_emit(env.value(op));
  co_return env.log("try_publish " + op.text("hot") + ' ' + std::to_string(env.value(op)) +
                    (is_taken ? " true" : " false"));
}

SharingStarted started_of(const Env& env, const Node& op) {
  const std::string& started = op.text("started");
  if (started == "eager") return SharingStarted::eagerly();
  if (started == "lazy") return SharingStarted::lazily();
  if (started != "while_subscribed") op.unknown("started");
  return SharingStarted::while_subscribed(env.world->length_of(op.number("stop_ms", 0)));
}

Task<> state_in(const Env& env, const Node& op) {
  Scope scope = co_await current_scope();
  env.bind(op, build_flow(env, op) | flows::state_in(scope, started_of(env, op), env.value(op)));
}

Task<> share_in(const Env& env, const Node& op) {
  Scope scope = co_await current_scope();
  env.bind(op, build_flow(env, op) |
                   flows::share_in(scope, started_of(env, op), size_or_zero(op, "replay")));
}

}  // namespace

OpTable flow_ops() {
  return {
      {"emit", emit},
      {"collect", collect},
      {"collect_latest", collect},
      {"first", first},
      {"to_list", to_list},
      {"state_flow", state_flow},
      {"set", set},
      {"update", update},
      {"log_value", log_value},
      {"shared_flow", shared_flow},
      {"publish", publish},
      {"try_publish", try_publish},
      {"state_in", state_in},
      {"share_in", share_in},
  };
}

}  // namespace trace
