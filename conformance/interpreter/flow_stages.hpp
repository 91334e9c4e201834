#pragma once

#include <cstddef>

#include <galpi/flow/flow.hpp>

#include "world.hpp"

namespace trace {

/// The pipeline in the field "flow" of `owner`: a source, then operators.
[[nodiscard]] galpi::Flow<Long> build_flow(const Env& env, const Node& owner);

[[nodiscard]] inline std::size_t size_of(const Node& op, std::string_view key) {
  return static_cast<std::size_t>(op.number(key));
}

}  // namespace trace
