#pragma once

#include "check/syntax.hpp"
#include "check/types.hpp"

// Whether a std::shared_ptr is the only one that keeps its object alive.

namespace galpi::tool::check {

/// Whether `root` takes a reference count on `*this`, strong or weak.
inline bool counts_itself(const Stmt* root) {
  return calls(root, {"shared_from_this", "weak_from_this", "get_strong", "get_weak"});
}

/// Whether `root`, or a lambda or a method in it, may come to hold a counted pointer.
inline bool may_keep_owner(const Stmt* root, int depth = 2) {
  const auto is_counted = [](const FieldDecl* field) {
    return is_shared_pointer(field->getType());
  };
  return counts_itself(root) || find_in(root, [&](const Stmt* node) {
           const auto* expr = dyn_cast<Expr>(node);
           if (expr == nullptr) return false;
           if (is_shared_pointer(expr->getType())) return true;
           const CXXRecordDecl* closure = class_of(expr->getType());
           const bool is_closure = closure != nullptr && closure->isLambda();
           if (is_closure && llvm::any_of(closure->fields(), is_counted)) return true;
           const Function inner = is_closure ? closure->getLambdaCallOperator() : Call(node).callee;
           if (!is_closure && !member_named(class_of(inner), "shared_from_this")) return false;
           // A body that cannot be seen may begin by counting itself.
           return !inner->hasBody() || (depth > 0 && may_keep_owner(inner->getBody(), depth - 1));
         });
}

/// Whether a call of `method` can leave its object with one more owner.
inline bool may_share_its_object(Function method, int depth = 2) {
  if (!member_named(class_of(method), "shared_from_this")) return false;
  const Function definition = definition_of(method);
  if (definition == nullptr) return !is_task(method->getReturnType());
  // A lazy coroutine would ask when it is too late.
  if (is_coroutine(definition) && start_of(definition) != Start::eager) return false;
  return counts_itself(definition->getBody()) ||
         (depth > 0 && find_in(definition->getBody(), [&](const Stmt* node) {
            return Call(node).object && may_share_its_object(Call(node).callee, depth - 1);
          }));
}

/// Whether the use `pointer` of a shared_ptr can make another owner.
inline bool may_share(const Stmt* pointer, const Outline& outline) {
  const Stmt* user = outline.consumer(pointer);
  if (isa_and_nonnull<MemberExpr>(user)) user = outline.consumer(user);
  const Call call(user);
  if (is_std(class_of(call.callee), {"weak_ptr"})) return false;
  if (call.object == nullptr || bare(call.object) != pointer) return true;
  const auto* member = dyn_cast_or_null<MemberExpr>(outline.consumer(user));
  const Function method = member != nullptr ? member->getMemberDecl()->getAsFunction() : nullptr;
  return method != nullptr &&
         (name_of(method) == "shared_from_this" || may_share_its_object(method));
}

inline bool makes_new_object(const Expr* value) {
  if (value == nullptr) return false;
  const Call call(value->IgnoreUnlessSpelledInSource());
  return is_std(call.callee, {"make_shared", "allocate_shared"}) ||
         (call.arguments.size() == 1 && isa<CXXNewExpr>(bare(call.arguments.front())));
}

/// Whether `pointer`, written in `in`, holds a new object that nothing else comes to own.
inline bool is_sole_owner(const Expr* pointer, Function in, Outlines& outlines) {
  const Outline& outline = outlines.of(in);
  const ValueDecl* owner = named_by(pointer);
  if (owner == nullptr) return makes_new_object(pointer) && !may_share(bare(pointer), outline);
  const auto* variable = dyn_cast<VarDecl>(owner);
  bool is_new = is_local_of(owner, in) && !variable->isInitCapture() &&
                !isa<ParmVarDecl>(variable) && makes_new_object(variable->getInit());
  for (const Stmt* node : outline.nodes()) {
    if (isa<DeclRefExpr, MemberExpr>(node) && named_by(node) == owner && may_share(node, outline))
      return false;
    const Store store(node);
    if (store.replaces && named_by(store.target) == owner && outline.precedes(node, pointer)) {
      is_new = makes_new_object(store.values.front());
    }
  }
  return is_new;
}

}  // namespace galpi::tool::check
