#pragma once

#include "check/findings.hpp"
#include "check/loans.hpp"
#include "check/syntax.hpp"

// The remedies that are mechanical. Each gives no edit where the result might not compile, or
// where the program may be right as it is and would then do something else.

namespace galpi::tool::check {

/// `work();` becomes `co_await work();`.
Fix insert_await(const Expr* awaitable, const Outline& outline);

/// `sleep_for(time);` and `job.join_blocking();` become the galpi calls that suspend.
Fix suspend_instead(const Expr* blocking_call, const Outline& outline);

/// `const auto& value = ...` becomes `const auto value = ...`.
Fix hold_by_value(const VarDecl* reference);

/// `launch([x]() -> Task<> { ... }())` becomes `launch([x]() -> Task<> { ... })`.
Fix pass_uncalled(const Expr* closure, const Expr* launch);

/// `[&x]` becomes `[x]`, and `[&]` becomes `[&, x]`.
Fix capture_copy(const LambdaExpr* lambda, const ValueDecl* variable, Outlines& outlines);

/// The same for the lambda that makes `loan`, if the value is simple to copy.
Fix capture_copy_if_simple(const Loan& loan, const Outline& outline, Outlines& outlines);

}  // namespace galpi::tool::check
