// The sources and the sequential stages of the tier "flows".

#include "flow_stages.hpp"

#include <galpi/galpi.hpp>

namespace trace {
namespace {

using namespace galpi;

Env env_of(Env env, const Node& stage) {
  env.who = stage.text("who", env.who);
  env.collector = nullptr;
  env.producer = nullptr;
  return env;
}

/// Logs `text`, and runs the stage's block.
auto action_of(const Env& env, const Node& stage, const char* text) {
  return [env, &stage, text](Out out) {
    env.log(text);
    return run_emitting(env, stage, out);
  };
}

/// Takes the on_subscription stages off the front of `rest`, since they need the flow's own type.
template <class Hot>
Numbers with_greetings(Hot hot, const Env& env, std::span<const Node>& rest) {
  for (; !rest.empty() && rest.front().op() == "on_subscription"; rest = rest.subspan(1)) {
    const Node& stage = rest.front();
    hot = hot | flows::on_subscription(action_of(env_of(env, stage), stage, "on_subscription"));
  }
  return hot;
}

Numbers hot_source(const Env& env, const Node& stage, std::span<const Node>& rest) {
  if (const auto state = env.find<MutableStateFlow<Long>>(stage, "hot")) {
    return with_greetings(state->as_state_flow(), env, rest);
  }
  if (const auto state = env.find<StateFlow<Long>>(stage, "hot")) {
    return with_greetings(*state, env, rest);
  }
  if (const auto shared = env.find<MutableSharedFlow<Long>>(stage, "hot")) {
    return with_greetings(shared->as_shared_flow(), env, rest);
  }
  return with_greetings(env.look_up<SharedFlow<Long>>(stage, "hot"), env, rest);
}

Numbers other_source(const Env& env, const Node& stage) {
  const std::string& op = stage.op();
  if (op == "source") {
    return flow<Long>([env, &stage](Out out) { return run_emitting(env, stage, out); });
  }
  if (op == "channel_flow") {
    return channel_flow<Long>([env, &stage](ProducerScope<Long>& out) {
      Env inner = env;
      inner.producer = &out;
      return run_block(std::move(inner), stage);
    });
  }
  if (op == "subscription_count") {
    const auto state = env.find<MutableStateFlow<Long>>(stage, "hot");
    return as_numbers(
        state ? state->subscription_count()
              : env.look_up<MutableSharedFlow<Long>>(stage, "hot").subscription_count());
  }
  if (op == "as_flow") return as_flow(env.look_up<ReceiveChannel<Long>>(stage, "channel"));
  if (op != "consume_as_flow") stage.unknown("op");
  return consume_as_flow(env.look_up<ReceiveChannel<Long>>(stage, "channel"));
}

Numbers with_lifecycle_operator(const Numbers& upstream, const Env& env, const Node& stage) {
  const std::string& op = stage.op();
  if (op == "on_each") {
    return upstream | flows::on_each([env, &stage](Long element) {
             env.log("each " + std::to_string(element));
             return run_block(env.with_item(element), stage);
           });
  }
  if (op == "on_start") return upstream | flows::on_start(action_of(env, stage, "on_start"));
  if (op == "on_empty") return upstream | flows::on_empty(action_of(env, stage, "on_empty"));
  if (op == "on_completion") {
    return upstream | flows::on_completion([env, &stage](Out out, const Result<>& outcome) {
             env.log("on_completion " + env.describe(outcome));
             return run_emitting(env, stage, out);
           });
  }
  if (op == "catch") {
    return upstream | flows::catch_error([env, &stage](Out out, const std::exception_ptr& error) {
             env.log("caught " + env.name_of(error));
             return run_emitting(env, stage, out);
           });
  }
  if (op != "retry") stage.unknown("op");
  const auto retries = [env, &stage, most = size_of(stage, "count")](
                           Out out, std::exception_ptr error, std::size_t attempt) -> Task<bool> {
    if (attempt >= most) co_return false;
    env.log("retry " + env.name_of(error));
    co_await run_emitting(env, stage, out);
    co_return true;
  };
  return upstream | flows::retry_when(retries);
}

Numbers with_sequential_operator(const Numbers& upstream, const Env& env, const Node& stage) {
  const std::string& op = stage.op();
  const Long div = divisor(stage, "div");
  const auto passes = [mod = divisor(stage, "mod")](Long element) { return element % mod != 0; };
  const auto emits = [env, &stage](Out out, Long element) {
    return run_emitting(env.with_item(element), stage, out);
  };
  if (op == "map") {
    return upstream | flows::map([div, add = stage.number("add", 0)](Long element) {
             return element / div + add;
           });
  }
  if (op == "map_not_null") {
    return upstream | flows::map_not_null([passes](Long element) {
             return passes(element) ? std::optional(element + 1) : std::nullopt;
           });
  }
  if (op == "filter") return upstream | flows::filter(passes);
  if (op == "take") return upstream | flows::take(size_of(stage, "count"));
  if (op == "drop") return upstream | flows::drop(size_of(stage, "count"));
  if (op == "take_while") return upstream | flows::take_while(passes);
  if (op == "drop_while") return upstream | flows::drop_while(passes);
  if (op == "transform") return upstream | flows::transform<Long>(emits);
  if (op == "transform_while") {
    return upstream |
           flows::transform_while<Long>([emits, passes](Out out, Long element) -> Task<bool> {
             co_await emits(out, element);
             co_return passes(element);
           });
  }
  if (op == "scan") return upstream | flows::scan(Long{0}, std::plus());
  if (op == "running_reduce") return upstream | flows::running_reduce(std::plus());
  if (op == "distinct_until_changed") return upstream | flows::distinct_until_changed();
  if (op == "distinct_until_changed_by") {
    return upstream |
           flows::distinct_until_changed_by([div](Long element) { return element / div; });
  }
  if (op == "flat_map_concat") return upstream | flows::flat_map_concat(inner_flow(env, stage));
  if (op == "flatten_concat") {
    return upstream | flows::map(inner_flow(env, stage)) | flows::flatten_concat();
  }
  return with_lifecycle_operator(upstream, env, stage);
}

}  // namespace

Numbers build_flow(const Env& env, const Node& owner) {
  const std::span<const Node> stages = owner.block("flow");
  if (stages.empty()) throw InvalidProgram("a flow needs a source");
  const Node& head = stages.front();
  std::span<const Node> rest = stages.subspan(1);
  Numbers source =
      head.op() == "hot" ? hot_source(env, head, rest) : other_source(env_of(env, head), head);
  return with_operators(std::move(source), env, rest);
}

Numbers with_operators(Numbers source, const Env& env, std::span<const Node> stages) {
  for (const Node& stage : stages) {
    const Env inner = env_of(env, stage);
    const std::optional<Numbers> concurrent = with_concurrent_operator(source, inner, stage);
    source = concurrent ? *concurrent : with_sequential_operator(source, inner, stage);
  }
  return source;
}

Numbers as_numbers(const StateFlow<std::size_t>& count) {
  return count | flows::map([](std::size_t number) { return static_cast<Long>(number); });
}

Task<> run_emitting(Env env, const Node& stage, Out out) {
  env.collector = &out;
  return run_block(std::move(env), stage);
}

Long divisor(const Node& stage, const char* key) {
  const Long number = stage.number(key, 1);
  if (number == 0) throw InvalidProgram("the field \"" + std::string(key) + "\" must not be 0");
  return number;
}

}  // namespace trace
