#include "check/containers.hpp"
#include "check/paths.hpp"
#include "check/rules.hpp"
#include "check/shared_owners.hpp"
#include "check/waits.hpp"

namespace galpi::tool::check {
namespace {

// The pointer or optional in `owner->member()` or `(*owner).member()`.
const Expr* owner_in(const Expr* object) {
  object = bare(object);
  if (const auto* unary = dyn_cast<UnaryOperator>(object);
      unary && unary->getOpcode() == UO_Deref) {
    object = bare(unary->getSubExpr());
  }
  const Call call(object);
  if (call.object != nullptr && is_std(call.callee)) {
    const QualType type = bare(call.object)->getType();
    return is_smart_pointer(type) || is_std(class_of(type), {"optional"}) ? call.object : nullptr;
  }
  return object->getType()->isPointerType() ? object : nullptr;
}

bool destroys_target_of(const Stmt* node, const ValueDecl* owner) {
  if (const auto* deletion = dyn_cast<CXXDeleteExpr>(node)) {
    return named_by(deletion->getArgument()) == owner;
  }
  const Call call(node);
  return call.object != nullptr && named_by(call.object) == owner &&
         (is_named(call.callee, {"reset", "emplace"}) || Store(node).replaces) &&
         is_std(call.callee);
}

// Whether `node` destroys or moves the element of `container` that `call` is made on.
bool destroys_element(const Stmt* node, const ValueDecl* container, const CXXMemberCallExpr* call,
                      const Outline& outline) {
  const Call change(node);
  if (change.object == nullptr || named_by(change.object) != container) return false;
  if (is_named(change.callee, {"erase"})) {
    const ValueDecl* key = named_by(change.arguments.front()->IgnoreUnlessSpelledInSource());
    return key != nullptr && mentions(call, key);
  }
  const bool is_movable = is_contiguous(class_of(container->getType())) &&
                          container_behind(call->getImplicitObjectArgument()) == container &&
                          !calls(outline.function()->getBody(), {"reserve"});
  return is_named(change.callee, {"clear"}) || (is_movable && change_by(change) == Change::grows);
}

bool needs_its_object(Function method, Outlines& outlines) {
  const Function definition = definition_of(method);
  if (!is_coroutine(definition)) {
    return definition == nullptr && is_task(method->getReturnType()) &&
           start_of(method->getReturnType()) == Start::lazy;
  }
  const Outline& outline = outlines.of(definition);
  return uses_later(outline, uses_object) || llvm::any_of(outline.nodes(), [](const Stmt* node) {
           return can_suspend(node) && find_in(node, uses_object);
         });
}

// The variable that keeps the task of `call`, or the handle of the job that runs it.
const ValueDecl* keeper_of(const Expr* call, const Outline& outline) {
  const auto* whole = cast<Expr>(outline.full_expression(call));
  const auto* declaration = dyn_cast_or_null<DeclStmt>(outline.parent(whole));
  if (declaration != nullptr) return dyn_cast<VarDecl>(*declaration->decl_begin());
  return Store(bare(whole)).holder();
}

// `auto task = owner->run(); owner.reset();`
void check_release(const CXXMemberCallExpr* call, const Outline& outline, Waits& waits,
                   Unit& unit) {
  const Function method = call->getMethodDecl();
  if (method == nullptr || !needs_its_object(method, unit.outlines)) return;
  if (outline.is_discarded(call) && !outlives_its_result(method)) return;
  const Expr* object = call->getImplicitObjectArgument();
  const Expr* pointer = owner_in(object);
  if (pointer != nullptr && is_shared_pointer(pointer->getType()) &&
      !is_sole_owner(pointer, outline.function(), unit.outlines)) {
    return;
  }
  const bool is_boxed = pointer != nullptr && is_smart_pointer(pointer->getType());
  const ValueDecl* container = container_behind(is_boxed ? pointer : object);
  const ValueDecl* owner = container != nullptr ? container : named_by(pointer);
  if (owner == nullptr) return;
  const ValueDecl* keeper = keeper_of(call, outline);
  const Stmt* statement = outline.full_expression(call);
  for (const Stmt* node : nodes_after(statement, outline)) {
    if (is_suspension(node) || waits.drives_coroutines(node)) return;
    if (keeper != nullptr && is_use_of(node, keeper)) return;
    // The next turn of a loop has a variable of its own.
    if (const auto* again = dyn_cast<DeclStmt>(node);
        again && llvm::is_contained(again->decls(), owner))
      return;
    if (container != nullptr ? !destroys_element(node, container, call, outline)
                             : !destroys_target_of(node, owner)) {
      continue;
    }
    // A task that is only destroyed afterwards does no harm.
    const auto is_later_use = [&](const Stmt* later) {
      return outline.precedes(node, later) && is_use_of(later, keeper);
    };
    if (is_local_of(keeper, outline.function()) && is_task(keeper->getType()) &&
        !outlives_its_result(method) && llvm::none_of(outline.nodes(), is_later_use)) {
      return;
    }
    unit.findings.push_back(
        {Rule::dangling, node->getBeginLoc(),
         (container != nullptr ? "this can destroy or move an element of " + quoted(owner)
                               : "this destroys the object that " + quoted(owner) + " owns") +
             ", while its coroutine " + quoted(method) + " still needs it",
         "wait for the coroutine first, or let it hold a shared_ptr to the object", place_of(call),
         "the coroutine is made here"});
    return;
  }
}

// Whoever holds the last shared_ptr cannot know that such a coroutine is still running.
void check_unowned_this(const Outline& coroutine, Findings& findings) {
  const Function method = coroutine.function();
  const CXXRecordDecl* record = class_of(method);
  if (!(member_named(record, "shared_from_this") || member_named(record, "get_strong")) ||
      !is_fire_and_forget(method) || counts_itself(method->getBody()) ||
      llvm::any_of(method->parameters(), [](const ParmVarDecl* parameter) {
        return is_shared_pointer(parameter->getType());
      })) {
    return;
  }
  const Stmt* use = find_in(method->getBody(), [&](const Stmt* node) {
    return isa<CXXThisExpr>(node) && runs_later(coroutine, node);
  });
  if (use == nullptr) return;
  findings.push_back({Rule::dangling, use->getBeginLoc(),
                      "the detached coroutine " + quoted(method) +
                          " uses its object after a suspension, when the last shared owner may "
                          "have let it go",
                      "keep it alive: begin the coroutine with auto self = shared_from_this();"});
}

}  // namespace

void check_owners(Unit& unit) {
  Waits waits;
  for (const Function function : unit.compiled) {
    const Outline& outline = unit.outlines.of(function);
    if (is_coroutine(function)) check_unowned_this(outline, unit.findings);
    for (const Stmt* node : outline.nodes()) {
      const auto* call = dyn_cast<CXXMemberCallExpr>(node);
      if (call == nullptr) continue;
      const Stmt* statement = outline.full_expression(call);
      if (!suspension_in(statement) && !waits.is_waited_for(call, statement, outline)) {
        check_release(call, outline, waits, unit);
      }
    }
  }
}

}  // namespace galpi::tool::check
