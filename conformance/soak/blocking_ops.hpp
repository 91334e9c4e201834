#pragma once

#include "../interpreter/world.hpp"

// Two other ways to run the body of a coroutine_scope, each of which may block its thread.

namespace soak {

/// As the child of a CoroutineScope in this frame, whose destructor a cancellation reaches first.
galpi::Task<> run_in_owned_scope(const trace::Env& env, const trace::Node& op);

/// Inside run_blocking, to which a stop token carries the caller's cancellation.
galpi::Task<> run_in_blocking_call(const trace::Env& env, const trace::Node& op);

}  // namespace soak
