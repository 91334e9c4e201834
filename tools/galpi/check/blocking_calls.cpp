#include <llvm/ADT/DenseSet.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "check/fix_its.hpp"
#include "check/known_blockers.hpp"
#include "check/rules.hpp"

namespace galpi::tool::check {
namespace {

bool is_builder(Function callee) {
  return is_galpi(callee, {"launch", "async", "with_context", "coroutine_scope", "supervisor_scope",
                           "non_cancellable", "with_timeout", "with_timeout_or_null"});
}

// Whether the dispatcher in a context may be blocked; nothing if it names none. One that cannot be
// traced, such as a parameter, is trusted.
std::optional<bool> tolerates_blocking(const Stmt* context) {
  std::optional<bool> verdict;
  find_in(context, [&](const Stmt* node) {
    const Function callee = Call(node).callee;
    const ValueDecl* name = isa<DeclRefExpr, MemberExpr>(node) ? named_by(node) : nullptr;
    if (is_galpi(callee, {"io", "cpu", "main", "unconfined"}) && class_of(callee) == nullptr) {
      verdict = name_of(callee) == "io";
    } else if (name != nullptr &&
               is_galpi(class_of(name->getType()),
                        {"Dispatcher", "Context", "ThreadPool", "CoroutineScope"})) {
      const auto* variable = dyn_cast<VarDecl>(name);
      const bool is_traceable = variable != nullptr && !isa<ParmVarDecl>(variable) &&
                                variable->hasInit() && !mentions(variable->getInit(), variable) &&
                                !is_named(class_of(name->getType()), {"ThreadPool"});
      verdict = is_traceable ? tolerates_blocking(variable->getInit()) : true;
    } else if (callee != nullptr && !is_within(callee, {"galpi", "std"}) &&
               is_galpi(class_of(callee->getReturnType()), {"Dispatcher", "Context"})) {
      verdict = true;
    }
    return verdict.has_value();
  });
  return verdict;
}

// Whether `variable` is a scope whose children run on other threads, and that no await empties.
bool waits_in_destructor(const VarDecl* variable, const Outline& coroutine) {
  if (variable->getType()->isReferenceType() ||
      !is_galpi(class_of(variable->getType()), {"CoroutineScope"})) {
    return false;
  }
  // On the caller's own dispatcher, the destructor unwinds the children itself.
  const auto may_be_own = [](const Stmt* node) {
    return is_galpi(Call(node).callee, {"main", "unconfined", "current_context", "context"}) ||
           (named_by(node) != nullptr &&
            is_galpi(class_of(named_by(node)->getType()), {"Context", "Dispatcher"}));
  };
  if (find_in(variable->getInit(), may_be_own) != nullptr) return false;
  const auto is_join = [&](const Stmt* node) {
    return is_suspension(node) &&
           calls(node, {"join", "cancel_and_join", "join_all", "await", "await_all"});
  };
  return mentions(coroutine.function()->getBody(), variable) &&
         !find_in(coroutine.block_of(variable), is_join);
}

class BlockingCheck {
 public:
  explicit BlockingCheck(Unit& unit)
      : outlines_(unit.outlines),
        declared_(unit.configuration.blocking),
        checked_(unit.functions.begin(), unit.functions.end()) {
    for (const Function function : unit.functions) {
      for (const Stmt* node : outlines_.of(function).nodes()) {
        if (const auto* lambda = dyn_cast<LambdaExpr>(node)) {
          uses_[lambda->getLambdaClass()].push_back({node, function});
        } else if (const auto* name = dyn_cast<DeclRefExpr>(node)) {
          uses_[name->getDecl()->getCanonicalDecl()].push_back({node, function});
        } else if (const auto* member = dyn_cast<MemberExpr>(node)) {
          uses_[member->getMemberDecl()->getCanonicalDecl()].push_back({node, function});
        }
      }
    }
  }

  void check(Function function, Findings& findings) {
    if (!runs_on_dispatcher(function)) return;
    const Outline& outline = outlines_.of(function);
    for (const Stmt* node : outline.nodes()) {
      const Blocker blocker = blocker_of(node, outline);
      if (blocker.call == nullptr) continue;
      if (may_block(key_of(function))) return;
      findings.push_back({Rule::blocking_call, place_of(node),
                          quoted(Call(node).callee) +
                              " blocks the thread, and so every coroutine that is waiting for it",
                          blocker.remedy});
      if (blocker.call != node) {
        findings.back().related = place_of(blocker.call);
        findings.back().related_message = "it blocks here";
      } else {
        findings.back().fix = suspend_instead(cast<Expr>(node), outline);
      }
    }
    if (!is_coroutine(function)) return;
    for (const auto& [variable, declaration] : outline.locals()) {
      if (joins_busy_thread(variable) && !may_block(key_of(function))) {
        findings.push_back(
            {Rule::blocking_call, variable->getLocation(),
             "the destructor of " + quoted(variable) + " blocks until its thread has ended",
             move_to_io});
      }
      if (!waits_in_destructor(variable, outline) || may_block(key_of(function))) continue;
      findings.push_back({Rule::blocking_call, variable->getLocation(),
                          "the destructor of " + quoted(variable) +
                              " blocks the thread until the scope's children have ended",
                          "use co_await coroutine_scope(...), or co_await " +
                              variable->getNameAsString() + ".cancel_and_join() before it goes"});
    }
  }

 private:
  struct Use {
    const Stmt* node;
    Function in;
  };
  struct Blocker {
    const Stmt* call = nullptr;
    const char* remedy = nullptr;
  };

  static const Decl* key_of(Function function) {
    if (is_lambda(function)) return class_of(function);
    return function->getCanonicalDecl();
  }

  bool runs_on_dispatcher(Function function) {
    if (is_coroutine(function)) {
      // A generator that never awaits runs on its consumer's thread, as a plain function does.
      const auto nodes = outlines_.of(function).nodes();
      return llvm::any_of(nodes, llvm::IsaPred<CoawaitExpr, DependentCoawaitExpr>) ||
             llvm::none_of(nodes, llvm::IsaPred<CoyieldExpr>);
    }
    return is_lambda(function) && llvm::any_of(uses_[key_of(function)], [&](const Use& use) {
             const Stmt* outer = outlines_.of(use.in).parent(use.node);
             while (
                 isa_and_nonnull<CastExpr, MaterializeTemporaryExpr, CXXBindTemporaryExpr>(outer)) {
               outer = outlines_.of(use.in).parent(outer);
             }
             return is_builder(Call(outer).callee);
           });
  }

  // Whether `variable` is a std::jthread that blocks, cannot be asked to stop, and shares nothing
  // through which the coroutine could await its end.
  bool joins_busy_thread(const VarDecl* variable) {
    if (!is_std(variable->getType()->getAsCXXRecordDecl(), {"jthread"}) || variable->isReferenced())
      return false;
    const auto* lambda =
        cast_or_null<LambdaExpr>(find_in(variable->getInit(), llvm::IsaPred<LambdaExpr>));
    if (lambda == nullptr || lambda->capture_size() > 0 ||
        lambda->getCallOperator()->getNumParams() > 0)
      return false;
    const Outline& body = outlines_.of(lambda->getCallOperator());
    const auto is_global = [](const Stmt* node) {
      const auto* name = dyn_cast_or_null<VarDecl>(named_by(node));
      return name != nullptr && name->hasGlobalStorage() && !is_std(name);
    };
    return llvm::none_of(body.nodes(), is_global) &&
           llvm::any_of(body.nodes(),
                        [&](const Stmt* node) { return blocker_of(node, body).call != nullptr; });
  }

  // Follows calls into the plain functions of the files that are being checked.
  Blocker blocker_of(const Stmt* node, const Outline& outline) {
    if (const char* remedy = remedy_if_blocking(node, outline)) return {node, remedy};
    if (is_listed(Call(node).callee, declared_)) return {node, move_to_io};
    const Function callee = definition_of(Call(node).callee);
    if (callee == nullptr || is_coroutine(callee) || !checked_.contains(callee)) return {};
    const auto [entry, is_new] = blockers_.try_emplace(callee);
    if (!is_new) return entry->second;
    const Outline& inner = outlines_.of(callee);
    for (const Stmt* part : inner.nodes()) {
      if (const Stmt* call = blocker_of(part, inner).call)
        return entry->second = {call, move_to_io};
    }
    return {};
  }

  // Whether a function, a lambda or a variable that holds one is only ever run where it may block.
  bool may_block(const Decl* body) {
    // The first entry lets a recursive call agree with the others.
    const auto [entry, is_new] = verdicts_.try_emplace(body, true);
    if (!is_new) return entry->second;
    const std::vector<Use>& uses = uses_[body];
    const auto is_outside = [&](const Use& use) { return key_of(use.in) != body; };
    return entry->second = llvm::any_of(uses, is_outside) &&
                           llvm::all_of(uses, [&](const Use& use) { return may_block(use); });
  }

  bool may_block(const Use& use) {
    const Outline& outline = outlines_.of(use.in);
    for (const Stmt* node = use.node; node != nullptr; node = outline.parent(node)) {
      if (const auto* declarations = dyn_cast<DeclStmt>(node)) {
        const auto* variable = dyn_cast<VarDecl>(*declarations->decl_begin());
        if (variable != nullptr && !suspension_in(node) && may_block(variable)) return true;
      }
      const Call call(node);
      if (!is_within(call.callee, {"galpi"})) continue;
      if (is_named(call.callee, {"run_interruptible"})) return true;
      SmallVector<const Stmt*> contexts;
      for (const Expr* argument : call.arguments) {
        if (outline.contains(argument, use.node)) continue;
        if (is_galpi(class_of(argument->getType()), {"Context", "Dispatcher"}) ||
            is_galpi(Call(argument->IgnoreImplicit()).callee, {"flow_on"})) {
          contexts.push_back(argument);
        }
      }
      if (call.object != nullptr && is_builder(call.callee)) contexts.push_back(call.object);
      for (const Stmt* context : contexts) {
        if (const auto verdict = tolerates_blocking(context)) return *verdict;
      }
    }
    return may_block(key_of(use.in));
  }

  Outlines& outlines_;
  ArrayRef<std::string> declared_;
  llvm::DenseSet<Function> checked_;
  std::map<const Decl*, std::vector<Use>> uses_;
  std::map<const Decl*, bool> verdicts_;
  std::map<Function, Blocker> blockers_;
};

}  // namespace

void check_blocking_calls(Unit& unit) {
  BlockingCheck check(unit);
  for (const Function function : unit.functions) check.check(function, unit.findings);
}

}  // namespace galpi::tool::check
