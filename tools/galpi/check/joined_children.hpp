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

/// Whether `node` awaits the end of a job that satisfies `is_handle`.
inline bool joins(const Stmt* node, llvm::function_ref<bool(const Expr*)> is_handle) {
  const Stmt* call = awaited_call(node);
  const auto is_given = [&](const Expr* value) {
    return value != nullptr && is_handle(value->IgnoreUnlessSpelledInSource());
  };
  return joins_jobs(call) &&
         (is_given(Call(call).object) || llvm::any_of(Call(call).arguments, is_given));
}

/// The `i` of `for (auto i = 0; i < container.size(); ++i)`, or null.
inline const ValueDecl* index_over(const ForStmt* loop, const ValueDecl* container) {
  const auto* test = dyn_cast_or_null<BinaryOperator>(loop->getCond());
  const auto* step = dyn_cast_or_null<UnaryOperator>(loop->getInc());
  if (test == nullptr || step == nullptr || !step->isIncrementOp()) return nullptr;
  const auto* index = dyn_cast_or_null<VarDecl>(named_by(step->getSubExpr()));
  if (index == nullptr || !index->hasInit() || loop->getInit() == nullptr) return nullptr;
  const auto* first = dyn_cast<IntegerLiteral>(bare(index->getInit()));
  const Call limit(bare(test->getRHS()));
  const bool covers = first != nullptr && first->getValue() == 0 &&
                      named_by(test->getLHS()) == index && is_std(limit.callee, {"size"}) &&
                      named_by(limit.object) == container;
  return covers ? index : nullptr;
}

/// Whether `node` is a loop that joins every job in `container`.
inline bool joins_each(const Stmt* node, const ValueDecl* container, const Outline& outline) {
  const Stmt* body = nullptr;
  const ValueDecl* element = nullptr;
  const ValueDecl* index = nullptr;
  if (const auto* range = dyn_cast<CXXForRangeStmt>(node);
      range != nullptr && named_by(range->getRangeInit()) == container) {
    body = range->getBody();
    element = range->getLoopVariable();
  } else if (const auto* counted = dyn_cast<ForStmt>(node)) {
    body = counted->getBody();
    index = index_over(counted, container);
  }
  if ((element == nullptr && index == nullptr) || find_in(body, can_leave)) return false;
  const auto is_element = [&](const Expr* value) {
    if (element != nullptr) return named_by(value) == element;
    const Call access(value);
    return named_by(access.object) == container && access.arguments.size() == 1 &&
           named_by(access.arguments.front()) == index;
  };
  return find_in(body, [&](const Stmt* part) {
           if (!joins(part, is_element)) return false;
           const Stmt* statement = outline.full_expression(part);
           if (isa<DeclStmt>(outline.parent(statement))) statement = outline.parent(statement);
           return statement == body ||
                  (isa<CompoundStmt>(body) && outline.parent(statement) == body);
         }) != nullptr;
}

/// Whether the child that `launch` starts is joined before the end of `life`.
inline bool is_joined_within(const Stmt* life, const Expr* launch, const Outline& outline) {
  const ValueDecl* holder = holder_of(launch, outline);
  const auto is_handle = [&](const Expr* value) {
    return value == launch || (holder != nullptr && named_by(value) == holder);
  };
  return find_in(life, [&](const Stmt* node) {
           const bool is_join = joins(node, is_handle);
           if (is_join && outline.contains(node, launch)) return true;
           return (is_join || (holder != nullptr && joins_each(node, holder, outline))) &&
                  outline.precedes(launch, node) && always_follows(node, launch, outline);
         }) != nullptr;
}

}  // namespace galpi::tool::check
