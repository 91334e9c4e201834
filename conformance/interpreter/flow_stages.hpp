#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include <galpi/flow/state_flow.hpp>

#include "world.hpp"

namespace trace {

using Numbers = galpi::Flow<Long>;
using Out = galpi::FlowCollector<Long>&;

/// The pipeline in the field "flow" of `owner`: a source, then operators.
[[nodiscard]] Numbers build_flow(const Env& env, const Node& owner);

[[nodiscard]] Numbers with_operators(Numbers source, const Env& env, std::span<const Node> stages);

/// Empty unless the stage is one that runs coroutines.
[[nodiscard]] std::optional<Numbers> with_concurrent_operator(const Numbers& upstream,
                                                              const Env& env, const Node& stage);

[[nodiscard]] Numbers as_numbers(const galpi::StateFlow<std::size_t>& count);

/// Runs the stage's block, in which `emit` goes to `out`.
galpi::Task<> run_emitting(Env env, const Node& stage, Out out);

/// Makes the stage's own flow for an element.
[[nodiscard]] inline auto inner_flow(const Env& env, const Node& stage) {
  return [env, &stage](Long element) { return build_flow(env.with_item(element), stage); };
}

/// Throws: InvalidProgram if the field is 0. An absent one is 1.
[[nodiscard]] Long divisor(const Node& stage, const char* key);

[[nodiscard]] inline std::size_t size_of(const Node& op, std::string_view key) {
  return static_cast<std::size_t>(op.number(key));
}

}  // namespace trace
