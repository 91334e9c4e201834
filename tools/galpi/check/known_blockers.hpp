#pragma once

#include "check/syntax.hpp"

namespace galpi::tool::check {

inline constexpr const char* move_to_io =
    "move it into run_interruptible(dispatchers::io(), ...) or with_context(dispatchers::io(), "
    "...)";

/// If `node` is a call that is well known to block its thread, what to do instead; otherwise null.
const char* remedy_if_blocking(const Stmt* node, const Outline& outline);

}  // namespace galpi::tool::check
