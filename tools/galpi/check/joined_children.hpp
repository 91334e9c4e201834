#pragma once

#include "check/loans.hpp"
#include "check/syntax.hpp"

// Whether a coroutine joins a child before anything but a cancellation can take it out of a block.
// The library keeps a cancelled frame for such a child.

namespace galpi::tool::check {

/// Whether `node` waits for jobs, and so fails only when their scope is cancelled.
inline bool joins_jobs(const Stmt* node) {
  return is_galpi(Call(node).callee, {"join", "cancel_and_join", "await", "join_all", "await_all"});
}

/// The call that `node` awaits, or null.
inline const Stmt* awaited_call(const Stmt* node) {
  const auto* suspension = dyn_cast<CoawaitExpr>(node);
  return suspension != nullptr ? suspension->getOperand()->IgnoreUnlessSpelledInSource() : nullptr;
}

/// Whether `node` can jump or throw out of the code round it. Plain calls are taken not to.
inline bool can_leave(const Stmt* node) {
  if (!is_suspension(node)) {
    return isa<CoreturnStmt, CXXThrowExpr, BreakStmt, ContinueStmt, GotoStmt>(node);
  }
  const Stmt* call = awaited_call(node);
  return !joins_jobs(call) &&
         !is_galpi(Call(call).callee, {"delay", "yield", "ensure_active", "lock", "acquire"});
}

/// The variable that the handle from `launch` is put in, or null.
inline const ValueDecl* holder_of(const Expr* launch, const Outline& outline) {
  const auto is_launch = [&](const Expr* value) {
    return value != nullptr && value->IgnoreUnlessSpelledInSource() == launch;
  };
  const auto* whole = cast<Expr>(outline.full_expression(launch));
  const auto* declaration = dyn_cast_or_null<DeclStmt>(outline.parent(whole));
  if (declaration != nullptr && declaration->isSingleDecl() && is_launch(whole)) {
    return dyn_cast<VarDecl>(declaration->getSingleDecl());
  }
  const Store store(whole->IgnoreImplicit());
  return !store.replaces && llvm::any_of(store.values, is_launch) ? store.holder() : nullptr;
}

/// Whether `join` runs whenever `launch` has, and the code between them runs to its end.
inline bool always_follows(const Stmt* join, const Stmt* launch, const Outline& outline) {
  const Stmt* block = outline.parent(outline.full_expression(join));
  if (isa<DeclStmt, CoreturnStmt>(block)) block = outline.parent(block);
  return isa<CompoundStmt>(block) && outline.contains(block, launch) &&
         llvm::none_of(outline.nodes(), [&](const Stmt* node) {
           return outline.precedes(launch, node) && outline.precedes(node, join) && can_leave(node);
         });
}

/// Whether the child that `launch` starts is joined before the end of `life`.
inline bool is_joined_within(const Stmt* life, const Expr* launch, const Outline& outline) {
  const ValueDecl* holder = holder_of(launch, outline);
  const auto is_handle = [&](const Expr* value) {
    if (value == nullptr) return false;
    value = value->IgnoreUnlessSpelledInSource();
    return value == launch || (holder != nullptr && named_by(value) == holder);
  };
  return find_in(life, [&](const Stmt* node) {
           const Stmt* call = awaited_call(node);
           if (!joins_jobs(call)) return false;
           if (!is_handle(Call(call).object) && llvm::none_of(Call(call).arguments, is_handle)) {
             return false;
           }
           return outline.contains(node, launch) ||
                  (outline.precedes(launch, node) && always_follows(node, launch, outline));
         }) != nullptr;
}

}  // namespace galpi::tool::check
