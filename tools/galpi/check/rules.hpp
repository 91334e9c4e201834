#pragma once

#include "check/findings.hpp"
#include "check/syntax.hpp"

namespace galpi::tool::check {

/// Finds what dies before the coroutine, or the child, that borrows it.
void check_lifetimes(ArrayRef<const FunctionDecl*> functions, Outlines& outlines,
                     Findings& findings);

/// Finds the calls that block a dispatcher's thread.
void check_blocking_calls(ArrayRef<const FunctionDecl*> functions, Outlines& outlines,
                          Findings& findings);

}  // namespace galpi::tool::check
