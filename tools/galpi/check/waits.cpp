#include "check/waits.hpp"

#include "check/coroutine_types.hpp"
#include "check/loans.hpp"

namespace galpi::tool::check {
namespace {

// Whether `test` holds for something that `root` names. A named lambda names what it captures.
bool any_name_in(const Stmt* root, llvm::function_ref<bool(const ValueDecl*)> test) {
  return find_in(root, [&](const Stmt* node) {
           const ValueDecl* name = named_by(node);
           if (!isa_and_nonnull<VarDecl, FieldDecl>(name)) return false;
           const CXXRecordDecl* closure = class_of(name->getType());
           return test(name) ||
                  (closure != nullptr && closure->isLambda() &&
                   llvm::any_of(closure->captures(), [&](const LambdaCapture& capture) {
                     return capture.capturesVariable() && test(capture.getCapturedVar());
                   }));
         }) != nullptr;
}

// A call that changes something awaitable resumes those who await it.
bool sets_event(const Call& call) {
  return call.object != nullptr && is_awaitable(call.object->getType()) &&
         !is_task(call.object->getType()) && !call.object->getType().isConstQualified();
}

// A std::jthread, or a standard container of them.
bool joins_when_destroyed(QualType type) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  const auto* holder = dyn_cast_or_null<ClassTemplateSpecializationDecl>(record);
  if (is_std(holder, {"vector", "array", "deque", "list", "optional"})) {
    return joins_when_destroyed(holder->getTemplateArgs()[0].getAsType());
  }
  return is_std(record, {"jthread"});
}

}  // namespace

bool Waits::resumes(Function function) {
  if (is_std(class_of(function), {"coroutine_handle"})) {
    return function->getOverloadedOperator() == OO_Call ||
           is_named(function, {"resume", "destroy"});
  }
  const Function definition = definition_of(function);
  if (definition == nullptr || is_std(definition) || is_coroutine(definition)) return false;
  // The first entry ends a recursion.
  const auto [entry, is_new] = resumes_.try_emplace(definition, false);
  if (is_new) {
    entry->second = find_in(definition->getBody(),
                            [&](const Stmt* node) { return drives_coroutines(node); }) != nullptr;
  }
  return entry->second;
}

bool Waits::drives_coroutines(const Stmt* node) {
  const Call call(node);
  if (call.callee == nullptr || isa<CXXConstructorDecl>(call.callee)) return false;
  if (is_task(call.callee->getReturnType())) return false;
  // It resumes only the coroutine that it starts.
  if (is_named(call.callee, {"co_spawn"})) return false;
  const CXXRecordDecl* record = class_of(call.callee);
  return has_word(call.callee, {"run", "drain", "wait", "join", "poll", "exec", "loop", "resume",
                                "step", "pump", "tick", "sleep", "advance", "events"}) ||
         (is_named(call.callee, {"get"}) && name_holds(record, {"future"})) || sets_event(call) ||
         resumes(call.callee);
}

bool Waits::may_wait_for(const Stmt* start, const Stmt* node) {
  if (!is_suspension(node)) return drives_coroutines(node);
  const auto joins = [](const Stmt* part) {
    return has_word(Call(part).callee, {"join", "wait", "all", "drain", "idle"});
  };
  return find_in(node, joins) != nullptr || any_name_in(node, [&](const ValueDecl* awaited) {
           return any_name_in(start, [&](const ValueDecl* given) { return given == awaited; });
         });
}

bool Waits::is_waited_for(const Stmt* start, const Stmt* life, const Outline& outline) {
  return find_in(life, [&](const Stmt* node) {
           return (outline.precedes(start, node) ||
                   (node != start && outline.contains(node, start))) &&
                  may_wait_for(start, node);
         }) != nullptr;
}

bool Waits::joins_loop_thread(const Stmt* start, const ValueDecl* variable,
                              const Outline& outline) {
  const auto runs_loop = [&](const Stmt* node) {
    const auto* expr = dyn_cast<Expr>(node);
    const CXXRecordDecl* closure = expr != nullptr ? class_of(expr->getType()) : nullptr;
    return closure != nullptr && closure->isLambda() && resumes(closure->getLambdaCallOperator());
  };
  return llvm::any_of(outline.locals(), [&](const auto& local) {
    const VarDecl* thread = local.first;
    const Stmt* block = outline.block_of(thread);
    return joins_when_destroyed(thread->getType()) &&
           variable->getLocation() < thread->getLocation() &&
           outline.contains(outline.block_of(variable), block) && !outline.precedes(block, start) &&
           find_in(
               block,
               [&](const Stmt* node) {
                 return (node == local.second || Store(node).holder() == thread) &&
                        find_in(node, runs_loop);
               });
  });
}

}  // namespace galpi::tool::check
