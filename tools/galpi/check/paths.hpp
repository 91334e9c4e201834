#pragma once

#include <vector>

#include "check/loans.hpp"
#include "check/syntax.hpp"

// What can run between two places of one function.

namespace galpi::tool::check {

/// The innermost loop round `node`, or null.
inline const Stmt* loop_around(const Stmt* node, const Outline& outline) {
  do {
    node = outline.parent(node);
  } while (node != nullptr && !is_loop(node));
  return node;
}

/// Whether `block` ends in a jump that keeps control from `target`.
inline bool jumps_past(const Stmt* block, const Stmt* target, const Outline& outline) {
  const Stmt* last = block;
  if (const auto* statements = dyn_cast<CompoundStmt>(block)) last = statements->body_back();
  if (const auto* expr = dyn_cast_or_null<Expr>(last)) last = bare(expr);
  if (isa_and_nonnull<CoreturnStmt, ReturnStmt, CXXThrowExpr>(last)) return true;
  if (!isa_and_nonnull<BreakStmt, ContinueStmt>(last)) return false;
  const Stmt* loop = loop_around(last, outline);
  return loop != nullptr && outline.contains(loop, target) &&
         (isa<BreakStmt>(last) || outline.precedes(last, target));
}

/// Whether control can go from `from` to `to` while it stays inside `within`.
inline bool can_reach(const Stmt* from, const Stmt* to, const Stmt* within,
                      const Outline& outline) {
  const Stmt* common = from;
  const Stmt* side = from;
  for (; !outline.contains(common, to); side = common, common = outline.parent(common)) {
    if (jumps_past(common, to, outline) || outline.parent(common) == nullptr) return false;
  }
  const auto* branch = dyn_cast<IfStmt>(common);
  if (outline.precedes(from, to) && (branch == nullptr || side != branch->getThen())) return true;
  // Otherwise it takes another turn of a loop.
  const Stmt* loop = is_loop(common) ? common : loop_around(common, outline);
  return loop != nullptr && outline.contains(within, loop) &&
         (isa<CXXForRangeStmt>(loop) || !jumps_past(common, loop, outline) || is_loop(common));
}

/// What can run after `statement`, in order: the rest of its loop, the loop's next turn up to
/// `statement`, and what follows.
inline std::vector<const Stmt*> nodes_after(const Stmt* statement, const Outline& outline) {
  const Stmt* loop = loop_around(statement, outline);
  std::vector<const Stmt*> rest;
  std::vector<const Stmt*> next_turn;
  std::vector<const Stmt*> beyond;
  for (const Stmt* node : outline.nodes()) {
    const bool is_in_loop = loop != nullptr && outline.contains(loop, node);
    const bool is_later = outline.precedes(statement, node);
    if (!(is_later || (is_in_loop && outline.precedes(node, statement))) ||
        !can_reach(statement, node, is_in_loop ? loop : statement, outline)) {
      continue;
    }
    (!is_in_loop ? beyond : is_later ? rest : next_turn).push_back(node);
  }
  llvm::append_range(rest, next_turn);
  llvm::append_range(rest, beyond);
  return rest;
}

/// A suspension that can run after `first` and before `second`, and satisfies `wanted`.
inline const Stmt* suspension_between(const Stmt* first, const Stmt* second, const Outline& outline,
                                      llvm::function_ref<bool(const Stmt*)> wanted = can_suspend) {
  for (const Stmt* node : outline.nodes()) {
    if (!is_suspension(node) || !outline.precedes(first, node) || !wanted(node)) continue;
    const Stmt* loop = loop_around(node, outline);
    // A turn of a loop that holds `first` begins anew, unless `first` is in the loop's head.
    const auto* counted = dyn_cast_or_null<ForStmt>(loop);
    const bool repeats = loop != nullptr && (!outline.contains(loop, first) ||
                                             (counted != nullptr && counted->getInit() == first));
    if (can_reach(node, second, repeats ? loop : node, outline)) return node;
  }
  return nullptr;
}

/// The suspension that an operation waits for while it refers to `operand`, as in
/// `operand.text = co_await load()` or `operand.add(co_await load())`; or null.
inline const Stmt* suspension_beside(const Stmt* operand, const Outline& outline) {
  while (const auto* whole = dyn_cast_or_null<Expr>(outline.parent(operand))) {
    const auto* binary = dyn_cast<BinaryOperator>(whole);
    if (isa<CallExpr, CXXConstructExpr, ArraySubscriptExpr>(whole) ||
        (binary != nullptr && binary->isAssignmentOp())) {
      for (const Stmt* part : parts_of(whole)) {
        const Stmt* suspension = part != operand ? find_in(part, can_suspend) : nullptr;
        if (suspension != nullptr) return suspension;
      }
    }
    // A copy is safe, and so is a pointer that was read out of the operand.
    const auto* read = dyn_cast<ImplicitCastExpr>(whole);
    const bool is_read_out =
        read != nullptr && read->getCastKind() == CK_LValueToRValue &&
        (!isa<DeclRefExpr>(operand) || named_by(operand)->getType()->isReferenceType());
    if (is_read_out || is_suspension(whole) ||
        (Call(whole).object != nullptr && is_smart_pointer(Call(whole).object->getType())) ||
        !(whole->isGLValue() || isa<MemberExpr>(whole) || is_view(whole->getType()))) {
      break;
    }
    operand = whole;
  }
  return nullptr;
}

/// Whether `node` names `variable`, or a part of it that a structured binding has named.
inline bool is_use_of(const Stmt* node, const ValueDecl* variable) {
  const auto* name = dyn_cast<DeclRefExpr>(node);
  if (name == nullptr) return false;
  const auto* binding = dyn_cast<BindingDecl>(name->getDecl());
  return (binding != nullptr ? binding->getDecomposedDecl() : name->getDecl()) == variable;
}

/// Whether `variable` is given a new value after `first`, and before or at its use `use`.
inline bool is_renewed(const ValueDecl* variable, const Stmt* first, const Stmt* use,
                       const Outline& outline) {
  return !variable->getType()->isReferenceType() &&
         llvm::any_of(outline.nodes(), [&](const Stmt* node) {
           const Store store(node);
           if (!store.replaces || named_by(store.target) != variable) return false;
           if (bare(store.target) == use) return true;
           return !outline.precedes(node, first) && !outline.contains(node, first) &&
                  llvm::none_of(store.values,
                                [&](auto* value) { return mentions(value, variable); }) &&
                  (outline.precedes(node, use) || outline.precedes(use, first));
         });
}

}  // namespace galpi::tool::check
