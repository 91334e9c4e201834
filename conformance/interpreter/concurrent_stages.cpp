// The stages of the tier "flows" that run coroutines.

#include <numeric>

#include <galpi/galpi.hpp>

#include "flow_stages.hpp"

namespace trace {
namespace {

using namespace galpi;

constexpr Long largest_element = 1'000'000'000'000;

Long pair_up(Long first, Long second) { return (100 * first + second) % largest_element; }

Long join_all(const std::vector<Long>& elements) {
  return std::accumulate(elements.begin() + 1, elements.end(), elements.front(), pair_up);
}

std::vector<Numbers> inputs_of(const Numbers& upstream, const Env& env, const Node& stage) {
  std::vector<Numbers> inputs{upstream, build_flow(env, stage)};
  for (const Node& more : stage.block("more")) inputs.push_back(build_flow(env, more));
  return inputs;
}

// Each form that galpi has gets its share of the programs.
Numbers combined(const std::vector<Numbers>& inputs) {
  if (inputs.size() == 2) return inputs[0] | flows::combine(inputs[1], pair_up);
  if (inputs.size() > 3) return combine(inputs, join_all);
  return combine(inputs[0], inputs[1], inputs[2], [](Long first, Long second, Long third) {
    return join_all({first, second, third});
  });
}

Numbers combined_by_block(const std::vector<Numbers>& inputs, const Env& env, const Node& stage) {
  const auto emits = [env, &stage](Out out, const std::vector<Long>& elements) {
    return run_emitting(env.with_item(join_all(elements)), stage, out);
  };
  if (inputs.size() > 2) return combine_transform<Long>(inputs, emits);
  return inputs[0] |
         flows::combine_transform<Long>(inputs[1], [emits](Out out, Long first, Long second) {
           return emits(out, {first, second});
         });
}

Numbers buffered(const Numbers& upstream, const Node& stage) {
  if (!stage.has("capacity")) return upstream | flows::buffer();
  return upstream | flows::buffer(size_of(stage, "capacity"), overflow_of(stage));
}

Numbers debounced(const Numbers& upstream, const Env& env, const Node& stage) {
  if (!stage.has("mod")) return upstream | flows::debounce(env.length(stage));
  return upstream |
         flows::debounce([env, ms = stage.number("ms"), mod = divisor(stage, "mod")](Long element) {
           return env.world->length_of(ms * (element % mod));
         });
}

Context upstream_context(const Env& env, const Node& stage) {
  const std::string& context = stage.text("context");
  if (context == "main") return env.world->main();
  if (context == "other") return env.world->other();
  if (context != "named") stage.unknown("context");
  return CoroutineName("named");
}

}  // namespace

std::optional<Numbers> with_concurrent_operator(const Numbers& upstream, const Env& env,
                                                const Node& stage) {
  const std::string& op = stage.op();
  if (op == "buffer") return buffered(upstream, stage);
  if (op == "conflate") return upstream | flows::conflate();
  if (op == "flow_on") return upstream | flows::flow_on(upstream_context(env, stage));
  if (op == "debounce") return debounced(upstream, env, stage);
  if (op == "sample") return upstream | flows::sample(env.length(stage));
  if (op == "timeout") return upstream | flows::timeout(env.length(stage));
  if (op == "zip") return Numbers(upstream | flows::zip(build_flow(env, stage), pair_up));
  if (op == "combine") return combined(inputs_of(upstream, env, stage));
  if (op == "combine_transform")
    return combined_by_block(inputs_of(upstream, env, stage), env, stage);
  if (op == "merge") return merge_all(inputs_of(upstream, env, stage));
  if (op == "flat_map_merge") {
    return upstream | flows::flat_map_merge(size_of(stage, "concurrency"), inner_flow(env, stage));
  }
  if (op == "flatten_merge") {
    return upstream | flows::map(inner_flow(env, stage)) |
           flows::flatten_merge(size_of(stage, "concurrency"));
  }
  if (op == "flat_map_latest") return upstream | flows::flat_map_latest(inner_flow(env, stage));
  if (op == "transform_latest") {
    return upstream | flows::transform_latest<Long>([env, &stage](Out out, Long element) {
             return run_emitting(env.with_item(element), stage, out);
           });
  }
  if (op != "map_latest") return std::nullopt;
  return upstream | flows::map_latest([env, &stage](Long element) -> Task<Long> {
           co_await run_block(env.with_item(element), stage);
           co_return element + 1;
         });
}

}  // namespace trace
