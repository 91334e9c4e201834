#include <llvm/ADT/SetVector.h>

#include <cstddef>

#include "check/rules.hpp"
#include "check/tracer.hpp"
#include "check/waits.hpp"

// A coroutine lambda's captures are in its closure, and not in its frame. So whoever is given the
// lambda must keep it until the coroutine has ended, and not only until the call has returned.

namespace galpi::tool::check {
namespace {

enum class Closure { unknown, kept, dropped };

// The expression that `node` calls, if that is of the class `closure`.
const Expr* invoked_closure(const Stmt* node, const CXXRecordDecl* closure) {
  const Call call(node);
  const Expr* callable = nullptr;
  if (is_std(call.callee, {"invoke", "apply"})) {
    callable = call.arguments.front();
  } else if (call.callee != nullptr && call.callee->getOverloadedOperator() == OO_Call) {
    callable = call.object;
  }
  return callable != nullptr && class_of(callable->getType()) == closure ? callable : nullptr;
}

bool deletes_this(const Stmt* node) {
  const auto* deletion = dyn_cast<CXXDeleteExpr>(node);
  return deletion != nullptr && isa<CXXThisExpr>(bare(deletion->getArgument()));
}

bool holds(const CXXRecordDecl* holder, const CXXRecordDecl* closure) {
  return holder != nullptr && llvm::any_of(holder->fields(), [&](const FieldDecl* field) {
           return class_of(field->getType()) == closure;
         });
}

bool takes_and_calls(Function function, const ValueDecl* queue) {
  const auto takes = [&](const Stmt* node) {
    const Call call(node);
    return (has_word(call.callee, {"pop", "clear", "swap", "exchange", "move", "reset"}) ||
            (Store(node).replaces && named_by(call.object) == queue)) &&
           mentions(node, queue);
  };
  const auto calls_back = [](const Stmt* node) {
    const auto* method = dyn_cast_or_null<CXXMethodDecl>(Call(node).callee);
    return method != nullptr && (method->isVirtual() || method->getOverloadedOperator() == OO_Call);
  };
  return function != nullptr && !is_coroutine(function) && find_in(function->getBody(), takes) &&
         find_in(function->getBody(), calls_back);
}

bool is_from_template(Function function) {
  while (function != nullptr && !function->isTemplateInstantiation()) {
    function = function_around(function);
  }
  return function != nullptr;
}

class ContinuationCheck {
 public:
  explicit ContinuationCheck(Unit& unit) : unit_(unit), tracer_(unit.outlines) {}

  void check(const Stmt* site, const Outline& outline) {
    const Call call(site);
    if (call.callee == nullptr || is_within(call.callee, {"galpi"})) return;
    for (const Expr* argument : call.arguments) {
      const Expr* given = argument->IgnoreUnlessSpelledInSource();
      if (is_std(Call(given).callee, {"move"})) given = Call(given).arguments.front();
      const CXXRecordDecl* closure = class_of(given->getType());
      // An implicit copy or conversion is judged at the call that receives it.
      if (closure == nullptr || !closure->isLambda() || !is_written_call(site)) continue;
      const Function coroutine = coroutine_of(closure);
      if (coroutine == nullptr || !drops(site, argument, closure, coroutine, outline)) continue;
      unit_.findings.push_back(
          {Rule::dangling, given->getBeginLoc(),
           "what " + quoted(call.callee) +
               " is given is destroyed once it has been called, but this coroutine goes on to use "
               "its captures",
           "let a plain lambda pass the captures to a coroutine as parameters"});
    }
  }

 private:
  static bool is_written_call(const Stmt* site) {
    const Function callee = Call(site).callee;
    return isa<CallExpr>(site)
               ? !is_std(callee) || is_named(callee, {"async"}) || Store(site).target != nullptr
               : is_std(class_of(callee), {"thread", "jthread"});
  }

  // The call operator of `closure`, if it is a coroutine that needs the closure after its call.
  Function coroutine_of(const CXXRecordDecl* closure) {
    Function function = closure->getLambdaCallOperator();
    if (const auto* generic = closure->getDependentLambdaCallOperator()) {
      function = generic->specializations().empty() ? nullptr : *generic->spec_begin();
    }
    return is_coroutine(function) && uses_later(unit_.outlines.of(function), uses_object) ? function
                                                                                          : nullptr;
  }

  bool drops(const Stmt* site, const Expr* argument, const CXXRecordDecl* closure,
             Function coroutine, const Outline& outline) {
    const Function receiver = Call(site).callee;
    if (is_listed(receiver, unit_.configuration.continuations)) return true;
    if (is_listed(receiver, unit_.configuration.spawning)) return false;
    if (is_std(receiver)) {
      return outlives_its_result(coroutine) &&
             (Store(site).target == nullptr || is_queued_for_one_call(site, outline.function()));
    }
    // The receiver may know the closure only as a std::function.
    const CXXRecordDecl* received = class_of(argument->getType());
    const Closure seen = follow(receiver, is_std(received, {"function"}) ? received : closure);
    if (seen != Closure::unknown) return seen == Closure::dropped;
    if (argument->isLValue() && bare(argument)->isLValue() &&
        waits_.is_waited_for(site, outline.function()->getBody(), outline)) {
      return false;
    }
    // Whoever is given a lazy task has to stay and run it, and so keeps the lambda.
    return start_of(coroutine) == Start::eager &&
           (has_word(receiver, {"then", "finally", "post", "defer", "dispatch", "submit", "enqueue",
                                "schedule", "later", "once", "soon"}) ||
            queues_for_one_call(receiver));
  }

  // Whether `node` stores a callable where plain code takes it out, calls it and goes on.
  [[nodiscard]] bool is_queued_for_one_call(const Stmt* node, Function in) const {
    const ValueDecl* queue = named_by(Store(node).target);
    if (queue == nullptr || function_around(queue) != nullptr) return false;
    const auto takes = [&](Function each) { return takes_and_calls(definition_of(each), queue); };
    return llvm::any_of(unit_.compiled, takes) ||
           (class_of(in) != nullptr && llvm::any_of(class_of(in)->methods(), takes));
  }

  [[nodiscard]] bool queues_for_one_call(Function receiver) const {
    return find_in(receiver->getBody(), [&](const Stmt* node) {
             return is_queued_for_one_call(node, receiver);
           }) != nullptr;
  }

  // Looks for the calls of the closure in the templates that `receiver` has instantiated for it.
  Closure follow(Function receiver, const CXXRecordDecl* closure) {
    constexpr std::size_t most_functions = 500;
    llvm::SetVector<Function> reached;
    const auto reach = [&](Function function) {
      function = definition_of(function);
      if (is_from_template(function) && !is_std(function)) reached.insert(function);
    };
    const auto reach_class = [&](const CXXRecordDecl* record) {
      if (record == nullptr || !record->hasDefinition() || record == closure) return;
      for (const CXXMethodDecl* method : record->methods()) {
        if (method->isVirtual() || record->isLambda()) reach(method);
      }
    };
    if (definition_of(receiver) != nullptr) reached.insert(definition_of(receiver));
    Closure verdict = Closure::unknown;
    for (std::size_t next = 0; next < reached.size() && next < most_functions; ++next) {
      const Outline& outline = unit_.outlines.of(reached[next]);
      for (const Stmt* node : outline.nodes()) {
        if (const Expr* callable = invoked_closure(node, closure)) {
          const Closure here = judge_call(node, callable, outline);
          if (here == Closure::kept) return here;
          if (here == Closure::dropped) verdict = here;
          continue;
        }
        // A holder that frees itself may call the closure through helpers.
        if (deletes_this(node) && holds(class_of(outline.function()), closure))
          verdict = Closure::dropped;
        const Function callee = Call(node).callee;
        reach(callee);
        if (isa<CXXConstructExpr, LambdaExpr>(node))
          reach_class(class_of(cast<Expr>(node)->getType()));
        if (is_std(callee, {"make_unique", "make_shared"})) {
          reach_class(class_of(callee->getTemplateSpecializationArgs()->get(0).getAsType()));
        }
      }
    }
    return verdict;
  }

  Closure judge_call(const Stmt* call, const Expr* callable, const Outline& outline) {
    const Function in = outline.function();
    if (is_coroutine(in)) return Closure::kept;

    const Loans storage = tracer_.storage(callable, in);
    if (storage.empty()) return Closure::unknown;
    const Loan::Of of = storage.front().of;

    if (waits_.is_waited_for(call, in->getBody(), outline)) return Closure::kept;
    // A result that is kept beside the closure goes when that does.
    const auto* statement = cast<Expr>(outline.full_expression(call));
    const bool is_stored =
        Store(bare(statement)).target != nullptr || outline.parent(statement) == nullptr;
    if (is_stored && of != Loan::Of::variable) return Closure::kept;
    return of == Loan::Of::variable && storage.front().owner == in ? Closure::dropped
                                                                   : Closure::unknown;
  }

  Unit& unit_;
  Tracer tracer_;
  Waits waits_;
};

}  // namespace

void check_continuations(Unit& unit) {
  ContinuationCheck check(unit);
  for (const Function function : unit.compiled) {
    const Outline& outline = unit.outlines.of(function);
    for (const Stmt* node : outline.nodes()) check.check(node, outline);
  }
}

}  // namespace galpi::tool::check
