#pragma once

#include "check/syntax.hpp"
#include "check/types.hpp"

// Which expressions refer into a standard container, and which calls invalidate them.

namespace galpi::tool::check {

inline bool is_contiguous(const CXXRecordDecl* record) {
  return is_std(record, {"vector", "basic_string"});
}

inline bool is_container(const CXXRecordDecl* record) {
  return is_contiguous(record) || is_std(record, {"deque", "list", "forward_list", "queue"}) ||
         (is_std(record) &&
          (name_of(record).ends_with("map") || name_of(record).ends_with("set")) &&
          name_of(record) != "bitset");
}

/// The variable or member, if it is a container, that `object` names.
inline const ValueDecl* container_named_by(const Expr* object) {
  const ValueDecl* name = named_by(object);
  return name != nullptr && is_container(class_of(name->getType())) ? name : nullptr;
}

/// Whether `variable` is a copy of a stored pointer or view, and so leads out of its container.
inline bool copies_stored_view(const VarDecl* variable) {
  if (variable->getType()->isReferenceType() || !variable->hasInit()) return false;
  const Expr* value = variable->getInit()->IgnoreUnlessSpelledInSource();
  return value->isGLValue() && is_view(value->getType());
}

/// The container whose element `expr` designates, points at or views; or null.
inline const ValueDecl* container_behind(const Expr* expr, int depth = 0) {
  constexpr int deepest = 12;
  if (expr == nullptr || depth > deepest) return nullptr;
  expr = bare(expr);
  const auto inner = [&](const Expr* part) { return container_behind(part, depth + 1); };
  if (const auto* name = dyn_cast<DeclRefExpr>(expr)) {
    const ValueDecl* decl = name->getDecl();
    if (const auto* binding = dyn_cast<BindingDecl>(decl)) decl = binding->getDecomposedDecl();
    const auto* variable = dyn_cast_or_null<VarDecl>(decl);
    const bool refers = variable != nullptr && !isa<ParmVarDecl>(variable) &&
                        (variable->getType()->isReferenceType() || is_view(variable->getType()));
    return refers && !copies_stored_view(variable) ? inner(variable->getInit()) : nullptr;
  }
  // A pointer that is stored in the container leads out of it.
  const auto through = [&](const Expr* pointer) {
    const bool is_stored = pointer->getType()->isPointerType() && bare(pointer)->isGLValue() &&
                           !isa<DeclRefExpr>(bare(pointer));
    return is_stored ? nullptr : inner(pointer);
  };
  if (const auto* member = dyn_cast<MemberExpr>(expr)) return through(member->getBase());
  if (const auto* unary = dyn_cast<UnaryOperator>(expr)) {
    return unary->getOpcode() == UO_AddrOf ? inner(unary->getSubExpr())
                                           : through(unary->getSubExpr());
  }
  const Call call(expr);
  if (!is_std(call.callee) || !(expr->isGLValue() || is_view(expr->getType()))) return nullptr;
  const Expr* source = call.object              ? call.object
                       : call.arguments.empty() ? nullptr
                                                : call.arguments[0];
  if (source == nullptr || is_smart_pointer(source->getType())) return nullptr;
  const ValueDecl* container = container_named_by(source);
  const bool is_whole =
      expr->isGLValue() && class_of(expr->getType()) == class_of(source->getType());
  return container != nullptr && !is_whole ? container : inner(source);
}

/// How a call changes a container.
enum class Change { none, grows, shrinks };

inline Change change_by(const Call& call) {
  if (!is_std(call.callee)) return Change::none;
  if (call.callee->getOverloadedOperator() == OO_Equal ||
      has_word(call.callee, {"erase", "clear", "pop", "remove", "resize", "assign", "extract"})) {
    return name_of(call.callee) == "insert_or_assign" ? Change::grows : Change::shrinks;
  }
  const OverloadedOperatorKind kind = call.callee->getOverloadedOperator();
  const bool grows =
      has_word(call.callee, {"push", "emplace", "insert", "append", "reserve", "rehash"}) ||
      kind == OO_PlusEqual || (kind == OO_Subscript && name_holds(class_of(call.callee), {"map"}));
  return grows ? Change::grows : Change::none;
}

/// Whether `change` can invalidate an iterator, or else a reference, into `container`.
inline bool invalidates(Change change, const ValueDecl* container, bool is_iterator) {
  const CXXRecordDecl* record = class_of(container->getType());
  return change == Change::shrinks || is_contiguous(record) ||
         (is_iterator && name_holds(record, {"unordered", "deque"}));
}

}  // namespace galpi::tool::check
