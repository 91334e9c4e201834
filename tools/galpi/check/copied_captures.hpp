#pragma once

#include "check/syntax.hpp"

namespace galpi::tool::check {

/// Whether `lambda` does the same with a copy of `variable` as with a reference to it: nothing can
/// write the variable once the closure is made, and the lambda lets no reference to it out.
/// The step of a `for` that declares it does not count, since each turn means its own value.
bool can_capture_copy(const LambdaExpr* lambda, const ValueDecl* variable, Outlines& outlines);

}  // namespace galpi::tool::check
