#pragma once

#include "../interpreter/world.hpp"

namespace soak {

/// runner_of(), with further ops that each break one rule, to show that its check can fail.
[[nodiscard]] trace::OpRunner runner_with_faults(const trace::Node& op);

}  // namespace soak
