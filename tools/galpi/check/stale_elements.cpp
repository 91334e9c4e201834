#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "check/containers.hpp"
#include "check/paths.hpp"
#include "check/rules.hpp"
#include "check/waits.hpp"

// Most loops that wait are over a container that nothing changes meanwhile. So a finding needs a
// change, in the files that are checked, that may run while the coroutine is suspended.

namespace galpi::tool::check {
namespace {

class StaleElementCheck {
 public:
  explicit StaleElementCheck(Unit& unit) : unit_(unit) {
    for (const Function function : unit.compiled) {
      for (const Stmt* node : unit.outlines.of(function).nodes()) {
        const Call call(node);
        if (call.callee == nullptr) continue;
        callers_[call.callee->getCanonicalDecl()].push_back({node, function});
        if (change_by(call) == Change::none || (!call.object && call.arguments.empty())) continue;
        const bool is_free = call.object == nullptr && is_named(call.callee, {"erase", "erase_if"});
        if (const ValueDecl* container =
                container_named_by(is_free ? call.arguments[0] : call.object)) {
          changes_[container].push_back({node, function});
        }
      }
    }
  }

  void check(const Outline& coroutine) {
    if (takes_lock(coroutine)) return;
    for (const Stmt* node : coroutine.nodes()) {
      if (const auto* loop = dyn_cast<CXXForRangeStmt>(node)) check_loop(loop, coroutine);
      if (const auto* await = dyn_cast<CoawaitExpr>(node)) check_awaited_call(await, coroutine);
      if (const auto* call = dyn_cast<CXXMemberCallExpr>(node))
        check_awaited_argument(call, coroutine);
    }
    for (const auto& [variable, declaration] : coroutine.locals()) {
      if (!variable->isImplicit() && !variable->isCXXForRangeDecl()) {
        check_variable(variable, declaration, coroutine);
      }
    }
  }

 private:
  struct Site {
    const Stmt* node;
    Function in;
  };

  // A mutex for coroutines is taken to keep the others out.
  static bool takes_lock(const Outline& coroutine) {
    return llvm::any_of(coroutine.nodes(), [](const Stmt* node) {
      return is_suspension(node) && find_in(node, [](const Stmt* part) {
               return has_word(Call(part).callee, {"lock", "acquire"});
             });
    });
  }

  void check_loop(const CXXForRangeStmt* loop, const Outline& outline) {
    const ValueDecl* container = container_named_by(loop->getRangeInit());
    if (container == nullptr) container = container_behind(loop->getRangeInit());
    if (container == nullptr) return;
    const VarDecl* element = loop->getLoopVariable();
    const Stmt* suspension = find_in(loop->getBody(), [&](const Stmt* node) {
      if (!can_suspend(node)) return false;
      return can_reach(node, loop->getInc(), loop, outline) ||
             (element->getType()->isReferenceType() && find_in(loop->getBody(), [&](auto* use) {
                return is_use_of(use, element) && outline.precedes(node, use);
              }));
    });
    if (suspension == nullptr) return;
    report(container, true, suspension, outline, "the loop",
           "loop over a copy, or by an index that is compared with size() in each turn");
  }

  // The container of the element that `call` is made on. A stored pointer leads out of it.
  static const ValueDecl* container_of_object(const Call& call) {
    if (call.object == nullptr) return nullptr;
    const Expr* object = bare(call.object);
    const bool is_pointer = object->getType()->isPointerType();
    const auto* variable = dyn_cast_or_null<VarDecl>(named_by(object));
    if (is_pointer == object->isGLValue() ||
        (variable != nullptr && variable->isCXXForRangeDecl())) {
      return nullptr;
    }
    return container_behind(object);
  }

  // `items[0].add(co_await load())` finds the element first.
  void check_awaited_argument(const CXXMemberCallExpr* call, const Outline& outline) {
    const ValueDecl* container = container_of_object(Call(call));
    // A variable is reported under its own name.
    if (container == nullptr || !mentions(call->getCallee(), container)) return;
    for (const Expr* argument : call->arguments()) {
      if (const Stmt* suspension = find_in(argument, can_suspend)) {
        report(container, false, suspension, outline, "the call",
               "await the value in an earlier statement");
      }
    }
  }

  // `co_await send(items[0])` or `co_await items[0].send()`, where `send` reads the element after
  // it has suspended.
  void check_awaited_call(const CoawaitExpr* await, const Outline& outline) {
    const Call call(bare(await->getOperand()));
    const Function callee = definition_of(call.callee);
    if (!is_coroutine(callee)) return;
    const Outline& inner = unit_.outlines.of(callee);
    const Stmt* first = find_in(callee->getBody(), can_suspend);
    const auto is_needed_later = [&](llvm::function_ref<bool(const Stmt*)> is_use) {
      return first != nullptr && llvm::any_of(inner.nodes(), [&](const Stmt* use) {
               return is_use(use) && can_reach(first, use, callee->getBody(), inner);
             });
    };
    if (const ValueDecl* container = container_of_object(call);
        container != nullptr && is_needed_later(uses_object)) {
      report(container, false, await, outline, "the object of " + quoted(callee),
             "call it on a copy, or keep the elements behind shared_ptrs");
    }
    for (const auto& [argument, parameter] : llvm::zip(call.arguments, callee->parameters())) {
      // A loop's own variable is reported with the loop.
      const auto* variable = dyn_cast_or_null<VarDecl>(named_by(argument));
      if (!parameter->getType()->isReferenceType() || !argument->isLValue() ||
          isa<MaterializeTemporaryExpr>(argument) ||
          (variable != nullptr && variable->isCXXForRangeDecl()))
        continue;
      const ValueDecl* container = container_behind(argument);
      const ParmVarDecl* reference = parameter;
      if (container != nullptr &&
          is_needed_later([&](const Stmt* use) { return is_use_of(use, reference); })) {
        report(container, false, await, outline, "the argument of " + quoted(callee),
               "pass a copy of the element");
      }
    }
  }

  void check_variable(const VarDecl* variable, const Stmt* declaration, const Outline& outline) {
    const QualType type = variable->getType();
    const Expr* value = variable->getInit();
    if (value == nullptr || !(type->isReferenceType() || is_view(type))) return;
    if (copies_stored_view(variable)) return;
    const ValueDecl* container = container_behind(value);
    if (container == nullptr) return;
    for (const Stmt* use : outline.nodes()) {
      if (!is_use_of(use, variable)) continue;
      const Stmt* suspension = suspension_between(declaration, use, outline);
      if (suspension == nullptr) suspension = suspension_beside(use, outline);
      if (suspension == nullptr || is_renewed(variable, suspension, use, outline)) continue;
      return report(container, name_holds(class_of(type), {"iterator"}), suspension, outline,
                    name_of(variable).empty() ? "the binding" : quoted(variable),
                    "copy the element, or look it up again after the suspension");
    }
  }

  void report(const ValueDecl* container, bool is_iterator, const Stmt* suspension,
              const Outline& coroutine, const std::string& borrower, const char* remedy) {
    if (reported_.contains({suspension, container})) return;
    for (const ValueDecl* name : names_of(container)) {
      for (const Site& change : changes_[name]) {
        if (!invalidates(change_by(Call(change.node)), container, is_iterator) ||
            !may_run_meanwhile(change, name, coroutine.function())) {
          continue;
        }
        reported_.emplace(suspension, container);
        unit_.findings.push_back({Rule::stale_element, suspension->getBeginLoc(),
                                  borrower + " refers into " + quoted(container) +
                                      ", which other code can change during this suspension",
                                  remedy, place_of(change.node), "it is changed here"});
        return;
      }
    }
  }

  // A reference parameter also goes by the names that its callers have for it.
  std::vector<const ValueDecl*> names_of(const ValueDecl* container) {
    std::vector<const ValueDecl*> names{container};
    const auto* parameter = dyn_cast<ParmVarDecl>(container);
    const Function owner = function_around(container);
    if (parameter == nullptr || !parameter->getType()->isReferenceType() || !owner) return names;
    for (const Site& caller : callers_[owner->getCanonicalDecl()]) {
      const auto arguments = Call(caller.node).arguments;
      if (parameter->getFunctionScopeIndex() >= arguments.size()) continue;
      if (const ValueDecl* name = named_by(arguments[parameter->getFunctionScopeIndex()])) {
        names.push_back(name);
      }
    }
    return names;
  }

  bool may_run_meanwhile(const Site& change, const ValueDecl* container, Function coroutine) {
    if (change.in != coroutine) return !is_in_sequence(change, coroutine);
    // Each call adds to a container that all calls share.
    return function_around(container) == nullptr && change_by(Call(change.node)) == Change::grows;
  }

  // Whether `site` runs only before the coroutine starts or after it has ended, as setting up does.
  bool is_in_sequence(const Site& site, Function coroutine, int depth = 0) {
    constexpr int deepest = 4;
    if (isa<CXXConstructorDecl, CXXDestructorDecl>(site.in) || site.in == coroutine) return true;
    const Outline& outline = unit_.outlines.of(site.in);
    bool runs_coroutines = false;
    for (const Stmt* node : outline.nodes()) {
      if (!makes_coroutine(node) || node == site.node) continue;
      const Stmt* statement = outline.full_expression(node);
      const bool is_finished =
          suspension_in(statement) || waits_.is_waited_for(node, statement, outline);
      if (!is_finished && outline.precedes(node, site.node)) return false;
      // What another coroutine awaits says nothing about this one.
      runs_coroutines = runs_coroutines || !is_coroutine(site.in) ||
                        declaresSameEntity(Call(node).callee, coroutine);
    }
    if (runs_coroutines || site.in->isMain() || changes_own_object(site)) return true;
    const std::vector<Site>& callers = callers_[site.in->getCanonicalDecl()];
    return depth < deepest && !callers.empty() &&
           llvm::all_of(
               callers,
               [&](const Site& caller) {
                 const Stmt* user = unit_.outlines.of(caller.in).consumer(caller.node);
                 return (!is_coroutine(site.in) || isa_and_nonnull<CoawaitExpr>(user)) &&
                        is_in_sequence(caller, coroutine, depth + 1);
               });
  }

  // No coroutine from elsewhere knows a function's local.
  static bool changes_own_object(const Site& site) {
    const Expr* object = Call(site.node).object;
    while (object != nullptr && isa<MemberExpr>(bare(object)) &&
           !cast<MemberExpr>(bare(object))->isArrow()) {
      object = cast<MemberExpr>(bare(object))->getBase();
    }
    return is_local_of(named_by(object), site.in) && !is_view(object->getType());
  }

  static bool makes_coroutine(const Stmt* node) {
    if (const auto* lambda = dyn_cast<LambdaExpr>(node)) {
      return is_task(lambda->getCallOperator()->getReturnType());
    }
    return isa<CallExpr>(node) && cast<Expr>(node)->isPRValue() &&
           is_task(cast<Expr>(node)->getType());
  }

  Unit& unit_;
  Waits waits_;
  std::set<std::pair<const Stmt*, const ValueDecl*>> reported_;
  std::map<const ValueDecl*, std::vector<Site>> changes_;
  std::map<const Decl*, std::vector<Site>> callers_;
};

}  // namespace

void check_stale_elements(Unit& unit) {
  StaleElementCheck check(unit);
  for (const Function function : unit.compiled) {
    const Outline& outline = unit.outlines.of(function);
    // A generator that never awaits is an iterator itself, and its user knows as much.
    if (llvm::any_of(outline.nodes(), llvm::IsaPred<CoawaitExpr>)) check.check(outline);
  }
}

}  // namespace galpi::tool::check
