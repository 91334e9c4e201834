#include <clang/Basic/SourceManager.h>

#include <map>
#include <string>
#include <vector>

#include "check/fix_its.hpp"
#include "check/joined_children.hpp"
#include "check/late_members.hpp"
#include "check/rules.hpp"
#include "check/tracer.hpp"

namespace galpi::tool::check {
namespace {

using Of = Loan::Of;

/// A child that is started by a builder, or by a function that calls one.
struct Launch {
  const Expr* site;
  Loans scope;  ///< Empty if it is not known.
  Loans borrowed;
};

bool is_nested_in(Function inner, Function outer) {
  while (inner != nullptr && inner != outer) inner = function_around(inner);
  return inner != nullptr;
}

class LifetimeCheck {
 public:
  LifetimeCheck(Outlines& outlines, Findings& findings)
      : outlines_(outlines), tracer_(outlines), findings_(findings) {}

  void check(Function function) {
    const Outline& outline = outlines_.of(function);
    if (const auto* constructor = dyn_cast<CXXConstructorDecl>(function)) {
      for (const CXXCtorInitializer* member : constructor->inits()) {
        check_escape(member->getInit(), function, "stored");
      }
    }
    for (const Stmt* node : outline.nodes()) {
      if (const auto* declarations = dyn_cast<DeclStmt>(node)) {
        for (const Stmt* value : parts_of(declarations)) {
          check_temporaries(dyn_cast<Expr>(value), function, "stored");
        }
      } else if (const auto* exit = dyn_cast<ReturnStmt>(node)) {
        check_escape(exit->getRetValue(), function, "returned");
      } else if (const auto* coroutine_exit = dyn_cast<CoreturnStmt>(node)) {
        check_escape(coroutine_exit->getOperand(), function, "returned");
      } else if (const Store store(node); store.target != nullptr) {
        check_store(node, store, outline);
      }
    }
    for (const Launch& launch : launches_of(function)) check_launch(launch, outline);
  }

 private:
  void report(Rule rule, const Loan& loan, const Expr* statement, std::string message,
              std::string remedy) {
    findings_.push_back(finding_about(loan, outlines_.of(loan.owner), statement, rule,
                                      std::move(message), std::move(remedy)));
  }

  void report_temporary(const Loan& loan, const Expr* statement, const std::string& borrower) {
    findings_.push_back(temporary_finding(loan, outlines_.of(loan.owner), statement, borrower));
  }

  void check_temporaries(const Expr* value, Function in, const std::string& fate) {
    for (const Loan& loan : tracer_.contents(value, in)) {
      if (loan.by_coroutine && loan.of == Of::temporary) {
        report_temporary(loan, value, "the " + fate + " coroutine");
      }
    }
  }

  // `value` outlives the call of `in`.
  void check_escape(const Expr* value, Function in, const std::string& fate) {
    check_temporaries(value, in, fate);
    for (const Loan& loan : tracer_.contents(value, in)) {
      if (!loan.by_coroutine || loan.of != Of::variable || loan.owner != in) continue;
      report(Rule::dangling, loan, value,
             "the " + fate + " coroutine refers to " + describe(loan) +
                 ", which will be gone when this function returns",
             "pass or capture it by value, or make this function a coroutine and co_await the "
             "call");
    }
  }

  void check_store(const Stmt* node, const Store& store, const Outline& outline) {
    const Function in = outline.function();
    for (const Expr* value : store.values) {
      check_temporaries(value, in, "stored");
      for (const Loan& loan : tracer_.contents(value, in)) {
        if (!loan.by_coroutine || loan.of != Of::variable || loan.owner != in) continue;
        if (!outlives(store.holder(), loan.variable, node, outline)) continue;
        report(Rule::dangling, loan, value,
               "the coroutine stored in " + quoted(store.holder()) + " refers to " +
                   describe(loan) + ", which will be gone before it has run",
               "pass or capture it by value, or declare it before " + quoted(store.holder()));
      }
    }
  }

  // Whether what is stored in `holder` is still waiting there when `local` dies.
  static bool outlives(const ValueDecl* holder, const ValueDecl* local, const Stmt* store,
                       const Outline& outline) {
    if (holder == nullptr || outline.function()->isMain()) return false;
    const Stmt* block = outline.block_of(local);
    const auto* variable = dyn_cast<VarDecl>(holder);
    if (variable != nullptr && variable->hasLocalStorage() &&
        function_around(variable) == outline.function() && !is_view(variable->getType()) &&
        !variable->getType()->isReferenceType() &&
        (outline.contains(block, outline.block_of(variable)) ||
         (isa<ParmVarDecl>(variable) && outline.parent(block) == outline.function()->getBody()))) {
      return false;
    }
    return llvm::none_of(outline.nodes(), [&](const Stmt* node) {
      if (named_by(node) != holder || !outline.precedes(store, node)) return false;
      const Stmt* statement = cast<Expr>(outline.full_expression(node))->IgnoreImplicit();
      const bool only_looks = is_named(Call(statement).callee, {"size", "empty", "reserve"});
      return outline.contains(block, node) && Store(statement).holder() != holder && !only_looks;
    });
  }

  static const Expr* scope_of(const Call& call) {
    if (!is_within(call.callee, {"galpi"})) return nullptr;
    if (call.callee->getOverloadedOperator() == OO_Pipe) {
      const auto launches = [](const Stmt* node) {
        return is_galpi(Call(node).callee, {"launch_in", "produce_in", "share_in", "state_in"});
      };
      const Stmt* terminal = find_in(call.arguments.back(), launches);
      return terminal != nullptr ? Call(terminal).arguments.front() : nullptr;
    }
    if (call.object != nullptr) {
      const bool starts = is_named(call.callee, {"launch", "async"});
      return starts && is_scope(call.object->getType()) ? call.object : nullptr;
    }
    if (!is_named(call.callee, {"produce"})) return nullptr;
    const auto* scope =
        llvm::find_if(call.arguments, [](const Expr* each) { return is_scope(each->getType()); });
    return scope != call.arguments.end() ? *scope : nullptr;
  }

  // In `launch(f, arguments...)`, the type that the job keeps for each argument of the builder.
  static SmallVector<QualType> kept_types(const Call& builder) {
    const Function definition = definition_of(builder.callee);
    if (definition == nullptr) return {};
    const Call binding(find_in(definition->getBody(), [](const Stmt* node) {
      return is_galpi(Call(node).callee, {"bind_call"});
    }));
    if (binding.callee == nullptr) return {};
    const auto* bound = dyn_cast_or_null<ClassTemplateSpecializationDecl>(
        class_of(binding.callee->getReturnType()));
    if (bound == nullptr) return {};
    // A context may come before them, and the caller's line comes after.
    SmallVector<QualType> kept(builder.arguments.size() - binding.arguments.size() - 1);
    llvm::append_range(kept, type_arguments(*bound));
    return kept;
  }

  Loans borrowed_by(const Call& builder, const Expr* scope, Function in) {
    const SmallVector<QualType> kept = kept_types(builder);
    Loans loans;
    for (const auto& [index, argument] : llvm::enumerate(builder.arguments)) {
      const bool is_kept = index < kept.size() && !kept[index].isNull();
      if (argument == scope || (is_kept && !can_borrow(kept[index]))) continue;
      if (is_kept && argument->getType()->isArrayType()) {
        loans = loans + tracer_.storage(argument, in);
      }
      loans = loans + tracer_.contents(argument, in);
    }
    return loans;
  }

  const std::vector<Launch>& launches_of(Function function) {
    // The empty entry ends a recursion.
    const auto [entry, is_new] = launches_.try_emplace(function);
    if (!is_new) return entry->second;
    const SourceManager& sources = function->getASTContext().getSourceManager();
    std::vector<Launch> launches;
    for (const Stmt* node : outlines_.of(function).nodes()) {
      const Call call(node);
      if (call.callee == nullptr) continue;
      const auto* site = cast<Expr>(node);
      if (const Expr* scope = scope_of(call)) {
        launches.push_back(
            {site, tracer_.object_storage(scope, function), borrowed_by(call, scope, function)});
        continue;
      }
      const Function callee = definition_of(call.callee);
      if (callee == nullptr || is_within(callee, {"galpi"}) ||
          sources.isInSystemHeader(callee->getLocation())) {
        continue;
      }
      for (const Launch& inner : launches_of(callee)) {
        const Loans scope = tracer_.at_call(inner.scope, callee, site, function);
        // Otherwise the scope is the callee's own, or cannot be related to this function's locals.
        if (scope.empty()) continue;
        Loans borrowed = inner.borrowed;
        // What a lambda captures is judged in the lambda.
        llvm::erase_if(borrowed, [&](const Loan& loan) { return loan.owner != callee; });
        borrowed = tracer_.at_call(borrowed, callee, site, function);
        if (!borrowed.empty()) launches.push_back({site, scope, borrowed});
      }
    }
    return entry->second = std::move(launches);
  }

  // Whether the storage of `loan` can go while children of `scope` are running.
  static bool dies_before(const Loan& loan, const Loan* scope, Function in) {
    if (scope == nullptr || scope->of == Of::object || scope->of == Of::object_contents) {
      return loan.owner == in && !in->isMain();
    }
    if (scope->variable == nullptr) return false;
    if (loan.owner != scope->owner) return is_nested_in(loan.owner, scope->owner);
    if (loan.of == Of::capture) return false;  // The builder keeps the body's closure.
    if (scope->of != Of::variable) return true;
    return in->getASTContext().getSourceManager().isBeforeInTranslationUnit(
        scope->variable->getLocation(), loan.variable->getLocation());
  }

  // A child of another scope may run on when this body is cancelled.
  static bool is_in_own_scope(const Launch& launch, Function body) {
    return is_lambda(body) && !launch.scope.empty() && launch.scope.front().owner == body &&
           launch.scope.front().of == Of::argument && scope_of(Call(launch.site)) != nullptr &&
           isa_and_nonnull<ParmVarDecl>(named_by(scope_of(Call(launch.site))));
  }

  static bool is_waited_for(const Loan& loan, const Launch& launch, const Outline& outline) {
    if (loan.owner != outline.function()) return false;
    const Stmt* life = loan.variable != nullptr ? outline.block_of(loan.variable)
                                                : outline.full_expression(launch.site);
    if (is_coroutine(outline.function())) {
      return is_in_own_scope(launch, outline.function()) &&
             is_joined_within(life, launch.site, outline);
    }
    // Plain code cannot be cancelled, so it may block until the child has ended.
    return find_in(life, [&](const Stmt* node) {
             return is_galpi(Call(node).callee, {"join_blocking", "run_blocking"}) &&
                    !outline.precedes(node, launch.site);
           }) != nullptr;
  }

  void check_launch(const Launch& launch, const Outline& outline) {
    const Loan* scope = launch.scope.empty() ? nullptr : &launch.scope.front();
    for (const Loan& loan : launch.borrowed) {
      if (is_waited_for(loan, launch, outline)) continue;
      if (loan.of == Of::temporary) {
        report_temporary(loan, launch.site, "the child");
        if (scope_of(Call(launch.site)))
          findings_.back().fix = pass_uncalled(loan.site, launch.site);
      } else if ((loan.of == Of::variable || loan.of == Of::capture) &&
                 dies_before(loan, scope, outline.function())) {
        report_borrow(loan, launch, outline);
      } else if (const Expr* named = scope_of(Call(launch.site)); named && loan.of == Of::object) {
        check_member_order(named, loan, outline, findings_);
      }
    }
  }

  void report_borrow(const Loan& loan, const Launch& launch, const Outline& outline) {
    const Loan* scope = launch.scope.empty() ? nullptr : &launch.scope.front();
    const Function in = outline.function();
    const bool is_joined = is_coroutine(in) && loan.owner == in &&
                           is_joined_within(outline.block_of(loan.variable), launch.site, outline);
    std::string remedy = "pass or capture it by value, or get it from scope.make<T>()";
    if (scope != nullptr && scope->of == Of::variable && scope->owner == loan.owner) {
      remedy = "pass or capture it by value, or declare it before " + quoted(scope->variable);
    } else if (is_owner(loan)) {
      remedy = "launch a lambda that captures the pointer by value";
    } else if (is_joined) {
      remedy =
          "launch it in a scope of this coroutine's own, with co_await coroutine_scope(...), "
          "or let it own what it uses";
    }
    Loan at_launch = loan;
    if (!outline.contains(launch.site, loan.site)) at_launch.site = launch.site;
    report(
        Rule::child_borrow, at_launch, launch.site,
        "the child borrows " + describe(loan) +
            (is_joined ? ", and the join is not enough: a timeout or a cancellation that reaches "
                         "this coroutine but not the child's scope skips it, and the child runs on"
                       : ", which can be gone while it runs: nothing is sure to wait for it"),
        std::move(remedy));
    findings_.back().fix = capture_copy_if_simple(loan, outline, outlines_);
  }

  Outlines& outlines_;
  Tracer tracer_;
  Findings& findings_;
  std::map<Function, std::vector<Launch>> launches_;
};

}  // namespace

void check_lifetimes(Unit& unit) {
  LifetimeCheck check(unit.outlines, unit.findings);
  for (const Function function : unit.compiled) check.check(function);
}

}  // namespace galpi::tool::check
