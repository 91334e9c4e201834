#include <optional>

#include "check/joined_children.hpp"
#include "check/paths.hpp"
#include "check/rules.hpp"

// Once a job is cancelled, each outcome_of gives "cancelled" at once. This follows one turn of a
// loop with that outcome, and looks for any way out.

namespace galpi::tool::check {
namespace {

bool awaits_outcome(const Stmt* node) {
  return is_galpi(Call(awaited_call(node)).callee, {"outcome_of"});
}

bool is_outcome(const Expr* expr) {
  const auto* variable = dyn_cast_or_null<VarDecl>(named_by(expr));
  return awaits_outcome(bare(expr)) ||
         (variable != nullptr && variable->hasInit() && awaits_outcome(bare(variable->getInit())));
}

// The value of `condition` when every outcome is a cancellation, if that settles it.
std::optional<bool> when_cancelled(const Expr* condition) {
  condition = bare(condition);
  if (const auto* literal = dyn_cast<CXXBoolLiteralExpr>(condition)) return literal->getValue();
  if (const auto* unary = dyn_cast<UnaryOperator>(condition);
      unary && unary->getOpcode() == UO_LNot) {
    const std::optional<bool> inner = when_cancelled(unary->getSubExpr());
    return inner ? std::optional(!*inner) : std::nullopt;
  }
  if (const auto* logic = dyn_cast<BinaryOperator>(condition); logic && logic->isLogicalOp()) {
    const bool decisive = logic->getOpcode() == BO_LOr;
    const std::optional<bool> left = when_cancelled(logic->getLHS());
    const std::optional<bool> right = when_cancelled(logic->getRHS());
    if (left == decisive || right == decisive) return decisive;
    return left ? right : std::nullopt;
  }
  const Call call(condition);
  if (call.object == nullptr || !is_outcome(call.object) ||
      !is_named(call.callee, {"is_success", "is_failure", "is_cancelled"})) {
    return std::nullopt;
  }
  return name_of(call.callee) == "is_cancelled";
}

// Whether `node` is sure to end in a `continue`.
bool starts_next_turn(const Stmt* node) {
  if (const auto* branch = dyn_cast_or_null<IfStmt>(node)) {
    const std::optional<bool> taken = when_cancelled(branch->getCond());
    return taken && starts_next_turn(*taken ? branch->getThen() : branch->getElse());
  }
  const auto* block = dyn_cast_or_null<CompoundStmt>(node);
  return block != nullptr ? llvm::any_of(block->body(), starts_next_turn)
                          : isa_and_nonnull<ContinueStmt>(node);
}

// Whether `node` can end the loop whose condition is `condition`.
bool may_end_loop(const Stmt* node, const Expr* condition) {
  if (node == nullptr) return false;
  if (const auto* branch = dyn_cast<IfStmt>(node)) {
    if (const std::optional<bool> taken = when_cancelled(branch->getCond())) {
      return may_end_loop(*taken ? branch->getThen() : branch->getElse(), condition);
    }
  }
  if (isa<BreakStmt, CoreturnStmt, GotoStmt, CXXThrowExpr>(node)) return true;
  if (is_suspension(node)) return !awaits_outcome(node);
  if (isa<DeclRefExpr, MemberExpr>(node) && named_by(node) != nullptr) {
    // Any other use of the outcome may throw, and one of the condition's variables may change it.
    return is_outcome(cast<Expr>(node)) ||
           (isa<VarDecl, FieldDecl>(named_by(node)) && mentions(condition, named_by(node)));
  }
  const Function callee = Call(node).callee;
  if (is_galpi(callee, {"ensure_active", "value"}) || (callee != nullptr && callee->isNoReturn()))
    return true;
  if (isa<Expr>(node) && when_cancelled(cast<Expr>(node))) return false;
  for (const Stmt* part : parts_of(node)) {
    if (may_end_loop(part, condition)) return true;
    if (isa<CompoundStmt>(node) && starts_next_turn(part)) break;
  }
  return false;
}

}  // namespace

void check_swallowed_cancellation(const Outline& coroutine, Findings& findings) {
  for (const Stmt* node : coroutine.nodes()) {
    const Stmt* loop = awaits_outcome(node) ? loop_around(node, coroutine) : nullptr;
    if (loop == nullptr || isa<CXXForRangeStmt>(loop)) continue;
    const Expr* condition = condition_of(loop);
    const auto asks_something = [](const Stmt* part) {
      return isa<CallExpr>(part) ||
             (isa<UnaryOperator>(part) && cast<UnaryOperator>(part)->isIncrementDecrementOp());
    };
    if (condition != nullptr &&
        !when_cancelled(condition).value_or(find_in(condition, asks_something) == nullptr)) {
      continue;
    }
    const auto* counted = dyn_cast<ForStmt>(loop);
    if (llvm::any_of(parts_of(loop), [&](const Stmt* part) {
          return part != condition && (counted == nullptr || part != counted->getInit()) &&
                 may_end_loop(part, condition);
        })) {
      continue;
    }
    findings.push_back({Rule::swallowed_cancellation, node->getBeginLoc(),
                        "once the job is cancelled, this gives a cancellation at once in every "
                        "turn, and nothing ends the loop",
                        "pass it on: if (outcome.is_cancelled()) co_await unwrap(outcome);"});
  }
}

}  // namespace galpi::tool::check
