#include <array>
#include <cstdint>
#include <string>
#include <utility>

#include "check/catch_cleanup.hpp"
#include "check/joined_children.hpp"
#include "check/paths.hpp"
#include "check/rules.hpp"

// Cleanup is a statement that undoes an earlier one, or that frees a raw handle.

namespace galpi::tool::check {
namespace {

/// A statement as a verb and the variable that it is applied to: `--count`, `pool.release()`.
struct Step {
  std::string verb;
  const ValueDecl* subject = nullptr;
  std::int64_t amount = 1;  ///< What is added or subtracted, or 0 if that is not a literal.
};

// The variable in `x`, `*x` or `&x`.
const ValueDecl* subject_named_by(const Expr* expr) {
  expr = bare(expr);
  if (const auto* unary = dyn_cast<UnaryOperator>(expr)) return named_by(unary->getSubExpr());
  const Call call(expr);
  return named_by(isa<CXXOperatorCallExpr>(expr) && call.arguments.empty() ? call.object : expr);
}

std::int64_t amount_in(const Expr* value) {
  if (value == nullptr) return 1;
  const auto* literal = dyn_cast<IntegerLiteral>(bare(value));
  return literal != nullptr ? literal->getValue().getSExtValue() : 0;
}

Step operator_step(OverloadedOperatorKind kind, const Expr* target, const Expr* value) {
  const auto* flag = value != nullptr ? dyn_cast<CXXBoolLiteralExpr>(bare(value)) : nullptr;
  const char* verb = "";
  if (kind == OO_PlusPlus || kind == OO_PlusEqual) verb = "fetch_add";
  if (kind == OO_MinusMinus || kind == OO_MinusEqual) verb = "fetch_sub";
  if (kind == OO_Equal && flag != nullptr) verb = flag->getValue() ? "raise" : "lower";
  return {verb, subject_named_by(target),
          kind == OO_PlusEqual || kind == OO_MinusEqual ? amount_in(value) : 1};
}

Step step_of(const Stmt* node) {
  if (const auto* unary = dyn_cast<UnaryOperator>(node)) {
    return operator_step(UnaryOperator::getOverloadedOperator(unary->getOpcode()),
                         unary->getSubExpr(), nullptr);
  }
  if (const auto* binary = dyn_cast<BinaryOperator>(node); binary && binary->isAssignmentOp()) {
    return operator_step(BinaryOperator::getOverloadedOperator(binary->getOpcode()),
                         binary->getLHS(), binary->getRHS());
  }
  if (const auto* deletion = dyn_cast<CXXDeleteExpr>(node)) {
    return {"free", named_by(deletion->getArgument())};
  }
  const Call call(node);
  if (!isa<CallExpr>(node) || call.callee == nullptr) return {};
  const Expr* first = call.arguments.empty() ? nullptr : call.arguments.front();
  if (call.object != nullptr &&
      (isa<CXXOperatorCallExpr>(node) || is_std(call.callee, {"store"}))) {
    const OverloadedOperatorKind kind = call.callee->getOverloadedOperator();
    return operator_step(kind == OO_None ? OO_Equal : kind, call.object, first);
  }
  const Expr* subject = call.object != nullptr ? call.object : first;
  return {llvm::convertToSnakeFromCamelCase(name_of(call.callee)),
          subject != nullptr ? subject_named_by(subject) : nullptr};
}

bool undoes(const Step& later, const Step& earlier) {
  static constexpr auto opposites = std::to_array<std::pair<StringRef, StringRef>>({
      {"add", "sub"},
      {"raise", "lower"},
      {"acquire", "release"},
      {"subscribe", "unsubscribe"},
      {"register", "unregister"},
      {"register", "deregister"},
      {"insert", "erase"},
      {"emplace", "erase"},
      {"add", "remove"},
      {"open", "close"},
      {"connect", "disconnect"},
      {"attach", "detach"},
      {"enter", "leave"},
      {"begin", "end"},
      {"start", "stop"},
      {"ref", "unref"},
      {"pin", "unpin"},
      {"show", "hide"},
      {"increment", "decrement"},
      {"lock", "unlock"},
      {"allocate", "deallocate"},
      {"take", "give_back"},
      {"take", "release"},
      {"borrow", "give_back"},
      {"borrow", "release"},
      {"checkout", "checkin"},
  });
  if (later.subject != earlier.subject || later.amount != earlier.amount) return false;
  return llvm::any_of(opposites, [&](const auto& pair) {
    const auto [before, after] = StringRef(earlier.verb).split(pair.first);
    return StringRef(earlier.verb).contains(pair.first) &&
           later.verb == (before + pair.second + after).str();
  });
}

// Whether `node` frees a pointer or a descriptor that only this coroutine holds.
bool frees_handle(const Stmt* node, const Step& step, Function in) {
  if (!is_local_of(step.subject, in) || Call(node).object != nullptr) return false;
  const QualType type = step.subject->getType();
  const auto ends_in = [&](StringRef word) { return StringRef(step.verb).ends_with(word); };
  const auto begins_with = [&](StringRef word) { return StringRef(step.verb).starts_with(word); };
  const Names verbs = {"free",  "close",   "destroy",  "release",
                       "unref", "cleanup", "finalize", "unmap"};
  return (type->isPointerType() || type->isIntegerType()) &&
         (llvm::any_of(verbs, ends_in) || llvm::any_of(verbs, begins_with) ||
          is_named(Call(node).callee, {"PQclear", "PQfinish", "PQfreemem"}));
}

bool can_be_cancelled(const Stmt* node, const Outline& outline) {
  const auto* await = dyn_cast<CoawaitExpr>(node);
  if (await == nullptr || !can_suspend(await)) return false;
  // A handler that cleans up is reported by its own rule.
  for (const Stmt* outer = node; outer != nullptr; outer = outline.parent(outer)) {
    const auto* attempt = dyn_cast<CXXTryStmt>(outer);
    if (attempt != nullptr && handler_that_cleans_up(attempt, outline)) return false;
  }
  const Function callee = Call(awaited_call(node)).callee;
  if (is_named(callee, {"non_cancellable", "noncancellable", "outcome_of", "suspend_coroutine"}) ||
      name_of(callee).starts_with("current_")) {
    return false;
  }
  // galpi cannot cancel a wait for another library's awaitable.
  return !returns_galpi_task(outline.function()) ||
         is_within(class_of(await->getOperand()->getType()), {"galpi"});
}

// Whether a guard, or the cleanup of a try_finally, may do the same on the other paths.
bool is_also_guarded(const Step& step, const Outline& outline) {
  return llvm::any_of(outline.nodes(), [&](const Stmt* node) {
    const auto* lambda = dyn_cast<LambdaExpr>(node);
    return lambda != nullptr && find_in(lambda->getBody(), [&](const Stmt* inner) {
             const Step other = step_of(inner);
             return other.subject == step.subject && other.verb == step.verb;
           });
  });
}

bool may_cancel_something(const Stmt* root) {
  return find_in(root, [](const Stmt* node) {
           if (const auto* lambda = dyn_cast<LambdaExpr>(node))
             return may_cancel_something(lambda->getBody());
           return isa<CXXThrowExpr>(node) ||
                  has_word(Call(node).callee, {"cancel", "timeout", "deadline", "any", "race",
                                               "select", "latest", "first"});
         }) != nullptr;
}

// Whether `subject` belongs to a function round this lambda that cancels nothing. The lambda is
// then cancelled only with that function, whose locals no longer matter.
bool is_cancelled_with(const ValueDecl* subject, Function lambda) {
  const Function owner = subject != nullptr ? function_around(subject) : nullptr;
  return owner != nullptr && owner != lambda && is_local_of(subject, owner) &&
         !is_view(subject->getType()) && !may_cancel_something(owner->getBody());
}

// Whether a flag says that work is under way, by its name or because it keeps a second call out.
// Any other, such as `dirty`, may be right to stay as a cancellation leaves it.
bool marks_activity(const ValueDecl* flag, const Stmt* raising, const Outline& outline) {
  const std::string name = llvm::convertToSnakeFromCamelCase(name_of(flag));
  const auto tests_it = [&](const Stmt* node) {
    const Expr* condition = condition_of(node);
    return condition != nullptr && outline.precedes(node, raising) && mentions(condition, flag);
  };
  return llvm::any_of(llvm::split(name, '_'),
                      [](StringRef word) { return word.ends_with("ing"); }) ||
         has_word(flag,
                  {"busy", "active", "progress", "flight", "inflight", "use", "inside", "locked",
                   "held", "taken", "occupied", "paused", "blocked", "suspended"}) ||
         (flag != nullptr && llvm::any_of(outline.nodes(), tests_it));
}

// Where the coroutine takes on the duty that `node` discharges; or null.
const Stmt* beginning_of(const Stmt* node, const Step& step, const Outline& outline) {
  const Function in = outline.function();
  if (frees_handle(node, step, in)) {
    const Stmt* beginning = isa<ParmVarDecl>(step.subject) ? in->getBody() : nullptr;
    for (const Stmt* earlier : outline.nodes()) {
      const auto* declaration = dyn_cast<DeclStmt>(earlier);
      const bool sets =
          declaration != nullptr
              ? llvm::is_contained(declaration->decls(), step.subject)
              : Store(earlier).replaces && named_by(Store(earlier).target) == step.subject;
      if (sets && outline.precedes(earlier, node)) beginning = earlier;
    }
    return beginning;
  }
  // What the frame owns goes with it.
  if (is_local_of(step.subject, in) && !is_view(step.subject->getType()) &&
      !is_shared_pointer(step.subject->getType())) {
    return nullptr;
  }
  if (const auto* expr = cast<Expr>(node);
      !outline.is_discarded(expr) && !suspension_in(outline.full_expression(expr))) {
    return nullptr;
  }
  for (const Stmt* earlier : llvm::reverse(outline.nodes())) {
    if (!outline.precedes(earlier, node)) continue;
    const Step other = step_of(earlier);
    if (other.subject == step.subject && other.verb == step.verb &&
        can_reach(earlier, node, node, outline)) {
      return nullptr;
    }
    if (!undoes(step, other)) continue;
    if (other.verb == "raise" && !marks_activity(step.subject, earlier, outline)) return nullptr;
    const Stmt* statement = outline.full_expression(earlier);
    const Stmt* block = outline.parent(statement);
    if (isa<DeclStmt>(block)) block = outline.parent(block);
    // What is done in one branch and undone in another is bookkeeping, and not a pair.
    if (!outline.contains(block, node)) return nullptr;
    // A lock that is taken without an await is a thread's, which has its own rule.
    return StringRef(other.verb).contains("lock") && !suspension_in(statement) ? nullptr
                                                                               : statement;
  }
  return nullptr;
}

}  // namespace

void check_skipped_cleanup(const Outline& coroutine, Findings& findings) {
  const auto is_cancellable = [&](const Stmt* node) { return can_be_cancelled(node, coroutine); };
  for (const Stmt* node : coroutine.nodes()) {
    const Step step = step_of(node);
    const Stmt* beginning = step.verb.empty() ? nullptr : beginning_of(node, step, coroutine);
    if (beginning == nullptr || is_also_guarded(step, coroutine) ||
        is_cancelled_with(step.subject, coroutine.function()))
      continue;
    const Stmt* suspension =
        coroutine.contains(beginning, node)
            ? find_in(beginning,
                      [&](const Stmt* each) {
                        return is_cancellable(each) && can_reach(each, node, each, coroutine);
                      })
            : suspension_between(beginning, node, coroutine, is_cancellable);
    if (suspension == nullptr) continue;
    findings.push_back({Rule::skipped_cleanup, node->getBeginLoc(),
                        "a cancellation skips this cleanup" +
                            (step.subject ? " of " + quoted(step.subject) : "") +
                            ": it destroys the coroutine at the await before it",
                        "clean up in a destructor, or with try_finally if the cleanup suspends",
                        suspension->getBeginLoc(), "the task can be cancelled here"});
  }
}

}  // namespace galpi::tool::check
