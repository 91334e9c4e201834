// The stages of the tier "flows".

#include "flow_stages.hpp"

#include <galpi/galpi.hpp>

namespace trace {
namespace {

using namespace galpi;

using Numbers = Flow<Long>;
using Out = FlowCollector<Long>&;

Env env_of(Env env, const Node& stage) {
  env.who = stage.text("who", env.who);
  env.collector = nullptr;
  return env;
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

Numbers source(const Env& env, const Node& stage) {
  if (stage.op() == "source") {
    return flow<Long>([env, &stage](Out out) { return run_emitting(env, stage, out); });
  }
  if (stage.op() != "hot") stage.unknown("op");
  if (const auto state = env.find<MutableStateFlow<Long>>(stage, "hot")) return *state;
  if (const auto state = env.find<StateFlow<Long>>(stage, "hot")) return *state;
  if (const auto shared = env.find<MutableSharedFlow<Long>>(stage, "hot")) return *shared;
  return env.look_up<SharedFlow<Long>>(stage, "hot");
}

Numbers map(const Numbers& upstream, const Env& /*env*/, const Node& stage) {
  return upstream | flows::map([div = divisor(stage, "div"), add = stage.number("add", 0)](
                                   Long element) { return element / div + add; });
}

Numbers filter(const Numbers& upstream, const Env& /*env*/, const Node& stage) {
  return upstream |
         flows::filter([mod = divisor(stage, "mod")](Long element) { return element % mod != 0; });
}

Numbers on_each(const Numbers& upstream, const Env& env, const Node& stage) {
  return upstream | flows::on_each([env, &stage](Long element) {
           env.log("each " + std::to_string(element));
           return run_block(env.with_item(element), stage);
         });
}

Numbers on_start(const Numbers& upstream, const Env& env, const Node& stage) {
  return upstream | flows::on_start([env, &stage](Out out) {
           env.log("on_start");
           return run_emitting(env, stage, out);
         });
}

Numbers on_completion(const Numbers& upstream, const Env& env, const Node& /*stage*/) {
  return upstream | flows::on_completion([env](const Result<>& outcome) {
           env.log("on_completion " + env.describe(outcome));
         });
}

Numbers catch_error(const Numbers& upstream, const Env& env, const Node& stage) {
  return upstream | flows::catch_error([env, &stage](Out out, const std::exception_ptr& error) {
           env.log("caught " + env.name_of(error));
           return run_emitting(env, stage, out);
         });
}

Numbers retry(const Numbers& upstream, const Env& env, const Node& stage) {
  return upstream | flows::retry(size_of(stage, "count"),
                                 [env, &stage](std::exception_ptr error) -> Task<bool> {
                                   env.log("retry " + env.name_of(error));
                                   co_await run_block(env, stage);
                                   co_return true;
                                 });
}

Long pair_up(Long first, Long second) { return 100 * first + second; }

auto inner_flow(const Env& env, const Node& stage) {
  return [env, &stage](Long element) { return build_flow(env.with_item(element), stage); };
}

Numbers add_operator(const Numbers& upstream, const Env& env, const Node& stage) {
  const std::string& op = stage.op();
  if (op == "map") return map(upstream, env, stage);
  if (op == "filter") return filter(upstream, env, stage);
  if (op == "take") return upstream | flows::take(size_of(stage, "count"));
  if (op == "drop") return upstream | flows::drop(size_of(stage, "count"));
  if (op == "scan") return upstream | flows::scan(Long{0}, std::plus());
  if (op == "distinct_until_changed") return upstream | flows::distinct_until_changed();
  if (op == "on_each") return on_each(upstream, env, stage);
  if (op == "on_start") return on_start(upstream, env, stage);
  if (op == "on_completion") return on_completion(upstream, env, stage);
  if (op == "catch") return catch_error(upstream, env, stage);
  if (op == "retry") return retry(upstream, env, stage);
  if (op == "buffer")
    return upstream | flows::buffer(size_of(stage, "capacity"), overflow_of(stage));
  if (op == "conflate") return upstream | flows::conflate();
  if (op == "debounce") return upstream | flows::debounce(env.length(stage));
  if (op == "sample") return upstream | flows::sample(env.length(stage));
  if (op == "zip") return upstream | flows::zip(build_flow(env, stage), pair_up);
  if (op == "combine") return upstream | flows::combine(build_flow(env, stage), pair_up);
  if (op == "merge") return upstream | flows::merge(build_flow(env, stage));
  if (op == "flat_map_concat") return upstream | flows::flat_map_concat(inner_flow(env, stage));
  if (op == "flat_map_latest") {
    // The oracle watches this operator through a stage of its own, which keeps a buffer that comes
    // next from replacing the operator's. drop(0) stands in for that stage.
    return upstream | flows::flat_map_latest(inner_flow(env, stage)) | flows::drop(0);
  }
  if (op != "flat_map_merge") stage.unknown("op");
  return upstream | flows::flat_map_merge(size_of(stage, "concurrency"), inner_flow(env, stage));
}

}  // namespace

Flow<Long> build_flow(const Env& env, const Node& owner) {
  const Node::Block& stages = owner.block("flow");
  if (stages.empty()) throw InvalidProgram("a flow needs a source");
  Numbers built = source(env_of(env, stages.front()), stages.front());
  for (auto stage = stages.begin() + 1; stage != stages.end(); ++stage) {
    built = add_operator(built, env_of(env, *stage), *stage);
  }
  return built;
}

}  // namespace trace
