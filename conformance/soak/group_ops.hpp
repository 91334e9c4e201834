#pragma once

#include "../interpreter/world.hpp"

namespace soak {

/// Runs the body of a coroutine_scope as one child of nested groups, between siblings that other
/// threads can steal.
galpi::Task<> run_among_siblings(const trace::Env& env, const trace::Node& op);

}  // namespace soak
