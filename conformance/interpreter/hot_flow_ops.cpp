// The ops of the tier "flows" that make, change or read a hot flow.

#include <array>

#include <galpi/galpi.hpp>

#include "flow_stages.hpp"
#include "world.hpp"

namespace trace {
namespace {

using namespace galpi;

Task<> state_flow(const Env& env, const Node& op) {
  co_return env.bind(op, MutableStateFlow<Long>(env.value(op)));
}

Task<> set(const Env& env, const Node& op) {
  co_return env.look_up<MutableStateFlow<Long>>(op, "hot").set(env.value(op));
}

Task<> update(const Env& env, const Node& op) {
  const auto add = [&op](Long value) { return value + op.number("add"); };
  const auto state = env.look_up<MutableStateFlow<Long>>(op, "hot");
  if (op.op() == "update") co_return state.update(add);
  const Long value =
      op.op() == "get_and_update" ? state.get_and_update(add) : state.update_and_get(add);
  env.log("value " + op.text("hot") + ' ' + std::to_string(value));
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

Task<> reset_replay(const Env& env, const Node& op) {
  co_return env.look_up<MutableSharedFlow<Long>>(op, "hot").reset_replay_cache();
}

SharingCommand command_for(Long number) {
  constexpr std::array commands{SharingCommand::stop, SharingCommand::start,
                                SharingCommand::stop_and_reset_replay_cache};
  return commands[static_cast<std::size_t>(number % std::ssize(commands))];
}

SharingStarted started_of(const Env& env, const Node& op) {
  const std::string& started = op.text("started");
  if (started == "eager") return SharingStarted::eagerly();
  if (started == "lazy") return SharingStarted::lazily();
  if (started == "custom") {
    return [env, &op](const StateFlow<std::size_t>& count) {
      return with_operators(as_numbers(count), env, op.block("commands")) | flows::map(command_for);
    };
  }
  if (started != "while_subscribed") op.unknown("started");
  return SharingStarted::while_subscribed(
      env.world->length_of(op.number("stop_ms", 0)),
      op.has("replay_ms") ? env.world->length_of(op.number("replay_ms")) : Duration::forever());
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

Task<> await_state_in(const Env& env, const Node& op) {
  Scope scope = co_await current_scope();
  Task<StateFlow<Long>> first = build_flow(env, op) | flows::state_in(scope);
  const StateFlow<Long> state = co_await first;
  env.bind(op, state);
}

}  // namespace

OpTable hot_flow_ops() {
  return {
      {"state_flow", state_flow},   {"set", set},
      {"update", update},           {"get_and_update", update},
      {"update_and_get", update},   {"log_value", log_value},
      {"shared_flow", shared_flow}, {"publish", publish},
      {"try_publish", try_publish}, {"reset_replay", reset_replay},
      {"state_in", state_in},       {"await_state_in", await_state_in},
      {"share_in", share_in},
  };
}

}  // namespace trace
