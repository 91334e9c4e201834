#pragma once

#include "check/findings.hpp"
#include "check/syntax.hpp"

// A catch (...) that handles an error is right as it is; one that cleans up is not. Nothing in the
// language tells them apart, so this goes by what the handler does and by the names that it calls.

namespace galpi::tool::check {

inline bool gives_something_back(const Stmt* node) {
  const auto* unary = dyn_cast<UnaryOperator>(node);
  const FunctionDecl* callee = Call(node).callee;
  return isa<CXXDeleteExpr>(node) || (unary != nullptr && unary->isDecrementOp()) ||
         (callee != nullptr && callee->getOverloadedOperator() == OO_MinusMinus) ||
         has_word(callee,
                  {"cleanup",     "clean",      "close",   "fclose",  "free",       "release",
                   "rollback",    "roll",       "undo",    "unlock",  "unlink",     "unregister",
                   "unsubscribe", "disconnect", "dispose", "destroy", "deallocate", "teardown",
                   "shutdown",    "restore",    "refund"});
}

/// Whether a statement does more than to log, count or translate the error.
inline bool has_effect(const Stmt* statement) {
  const auto* expr = dyn_cast<Expr>(statement);
  if (expr == nullptr) {
    return !isa<DeclStmt>(statement) && llvm::any_of(parts_of(statement), [&](const Stmt* part) {
      const auto* branch = dyn_cast<IfStmt>(statement);
      return (branch == nullptr || part != branch->getCond()) && has_effect(part);
    });
  }
  expr = expr->IgnoreImplicit()->IgnoreParenCasts();
  const Names reporting = {"log",     "logger", "print",  "println", "printf",
                           "fprintf", "puts",   "fputs",  "warn",    "trace",
                           "report",  "error",  "errors", "failed",  "failures"};
  const auto reports = [&](const Stmt* node) {
    return is_std(Call(node).callee, {"current_exception", "throw_with_nested", "terminate"}) ||
           has_word(Call(node).callee, reporting) || has_word(named_by(node), reporting);
  };
  if (find_in(expr, reports) != nullptr) return false;
  if (const auto* binary = dyn_cast<BinaryOperator>(expr)) {
    return binary->isAssignmentOp() && binary->getOpcode() != BO_AddAssign;
  }
  const auto* operation = dyn_cast<CXXOperatorCallExpr>(expr);
  return isa<CallExpr>(expr) && (operation == nullptr || (operation->getOperator() != OO_LessLess &&
                                                          operation->getOperator() != OO_PlusPlus));
}

/// The cleanup in `catch (...) { error = current_exception(); } cleanup;
/// rethrow_exception(error);`.
inline const Stmt* cleanup_before_rethrow(const CXXTryStmt* attempt, const Outline& outline) {
  const Stmt* cleanup = nullptr;
  for (const Stmt* next : parts_of(outline.parent(attempt))) {
    if (!outline.precedes(attempt, next)) continue;
    if (cleanup == nullptr) cleanup = find_in(next, gives_something_back);
    const Stmt* rethrow = find_in(
        next, [](const Stmt* node) { return is_std(Call(node).callee, {"rethrow_exception"}); });
    if (rethrow != nullptr) return cleanup;
  }
  return nullptr;
}

inline const Stmt* cleanup_in(const CXXCatchStmt* handler) {
  const Stmt* block = handler->getHandlerBlock();
  if (const Stmt* cleanup = find_in(block, gives_something_back)) return cleanup;
  const auto statements = parts_of(block);
  const auto* last = statements.empty() ? nullptr : dyn_cast<Expr>(statements.back());
  if (last == nullptr || !isa<CXXThrowExpr>(last->IgnoreImplicit())) return nullptr;
  const auto* effect = llvm::find_if(statements, has_effect);
  return effect != statements.end() ? *effect : nullptr;
}

/// The cleanup that `attempt` relies on a handler for, whatever ends its block.
inline const CXXCatchStmt* handler_that_cleans_up(const CXXTryStmt* attempt,
                                                  const Outline& outline) {
  const CXXCatchStmt* handler = attempt->getHandler(attempt->getNumHandlers() - 1);
  const Stmt* cleanup = cleanup_in(handler);
  if (handler->getExceptionDecl() == nullptr) {
    return cleanup || cleanup_before_rethrow(attempt, outline) ? handler : nullptr;
  }
  // A handler of every standard error stands for catch (...) if it only passes the error on.
  const auto rethrows = [](const Stmt* node) {
    return isa<CXXThrowExpr>(node) && cast<CXXThrowExpr>(node)->getSubExpr() == nullptr;
  };
  return is_std(class_of(handler->getCaughtType()), {"exception"}) &&
                 find_in(handler, gives_something_back) && find_in(handler, rethrows)
             ? handler
             : nullptr;
}

/// Finds cleanup in a handler that a cancellation, which throws nothing, would skip.
inline void check_catch_cleanup(const Outline& coroutine, Findings& findings) {
  for (const Stmt* node : coroutine.nodes()) {
    const auto* attempt = dyn_cast<CXXTryStmt>(node);
    if (attempt == nullptr) continue;
    const Stmt* suspension = suspension_in(attempt->getTryBlock());
    const CXXCatchStmt* handler = handler_that_cleans_up(attempt, coroutine);
    if (handler == nullptr || suspension == nullptr) continue;
    findings.push_back({Rule::catch_cleanup, handler->getBeginLoc(),
                        "cancellation skips the cleanup that relies on this catch: it destroys "
                        "the coroutine, and throws nothing",
                        "clean up in a destructor, or with try_finally if the cleanup suspends",
                        suspension->getBeginLoc(), "the task can be cancelled here"});
  }
}

}  // namespace galpi::tool::check
