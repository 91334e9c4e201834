#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/DenseSet.h>

#include <map>
#include <optional>
#include <vector>

#include "check/rules.hpp"

namespace galpi::tool::check {
namespace {

using Function = const FunctionDecl*;

constexpr const char* move_to_io =
    "move it into run_interruptible(dispatchers::io(), ...) or with_context(dispatchers::io(), "
    "...)";

bool is_future(const CXXRecordDecl* record) {
  return is_std(record, {"future", "shared_future", "__basic_future"});
}

// `future.wait_for(0s)`, which only asks.
bool is_poll(const Stmt* node) {
  const Call call(node);
  if (!is_named(call.callee, {"wait_for"}) || !is_future(class_of(call.callee))) return false;
  return find_in(call.arguments.front(), [](const Stmt* part) {
           if (const auto* number = dyn_cast<IntegerLiteral>(part)) return number->getValue() == 0;
           if (!isa<UserDefinedLiteral>(part)) return is_named(Call(part).callee, {"zero"});
           Expr::EvalResult length;
           const auto* literal = cast<UserDefinedLiteral>(part);
           return literal->EvaluateAsRValue(length, literal->getCalleeDecl()->getASTContext()) &&
                  length.Val.isStruct() && length.Val.getStructNumFields() == 1 &&
                  length.Val.getStructField(0).isInt() &&
                  length.Val.getStructField(0).getInt() == 0;
         }) != nullptr;
}

// If `node` is a call that is known to block, what to do instead.
const char* remedy_for(const Stmt* node, const Outline& outline) {
  const Call call(node);
  const Function callee = call.callee;
  if (callee == nullptr) return nullptr;
  const CXXRecordDecl* record = class_of(callee);
  const bool is_c = callee->isExternC();
  if (is_std(callee, {"sleep_for", "sleep_until"}) ||
      (is_c && is_named(callee, {"sleep", "usleep", "nanosleep", "clock_nanosleep"}))) {
    return "await a timer instead, such as co_await delay(...)";
  }
  if (is_galpi(callee, {"run_blocking"}) || is_named(callee, {"sync_wait"})) {
    return "co_await the work instead";
  }
  if (is_galpi(callee, {"join_blocking"})) return "write co_await job.join()";
  if (is_future(record) && is_named(callee, {"get", "wait", "wait_for", "wait_until"})) {
    const bool is_polled = llvm::any_of(outline.nodes(), [&](const Stmt* other) {
      return is_poll(other) && named_by(Call(other).object) == named_by(call.object);
    });
    return is_polled ? nullptr : move_to_io;
  }
  const Expr* stream = call.object              ? call.object
                       : call.arguments.empty() ? nullptr
                                                : call.arguments[0];
  const bool blocks =
      (is_std(record) &&
       is_named(callee, {"join", "wait", "wait_for", "wait_until", "arrive_and_wait", "acquire",
                         "try_acquire_for", "try_acquire_until"})) ||
      (is_c && is_named(callee, {"system", "pause", "wait", "waitpid", "getchar", "scanf",
                                 "getaddrinfo", "gethostbyname", "sem_wait", "pthread_join",
                                 "pthread_cond_wait", "pthread_cond_timedwait"})) ||
      (is_within(record, {"asio"}) &&
       is_named(callee, {"run", "run_one", "run_for", "wait", "join"})) ||
      (is_std(named_by(stream), {"cin", "wcin"}) &&
       (callee->getOverloadedOperator() == OO_GreaterGreater ||
        is_named(callee, {"getline", "get", "read"})));
  return blocks ? move_to_io : nullptr;
}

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

class BlockingCheck {
 public:
  BlockingCheck(ArrayRef<Function> functions, Outlines& outlines) : outlines_(outlines) {
    for (const Function function : functions) {
      for (const Stmt* node : outlines.of(function).nodes()) {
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
      }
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

  // Follows calls into the plain functions of the file that is being checked.
  Blocker blocker_of(const Stmt* node, const Outline& outline) {
    if (const char* remedy = remedy_for(node, outline)) return {node, remedy};
    const Function callee = definition_of(Call(node).callee);
    if (callee == nullptr || is_coroutine(callee) ||
        !callee->getASTContext().getSourceManager().isInMainFile(callee->getLocation())) {
      return {};
    }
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
  std::map<const Decl*, std::vector<Use>> uses_;
  std::map<const Decl*, bool> verdicts_;
  std::map<Function, Blocker> blockers_;
};

}  // namespace

void check_blocking_calls(ArrayRef<const FunctionDecl*> functions, Outlines& outlines,
                          Findings& findings) {
  BlockingCheck check(functions, outlines);
  for (const Function function : functions) check.check(function, findings);
}

}  // namespace galpi::tool::check
