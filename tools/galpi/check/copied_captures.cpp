#include "check/copied_captures.hpp"

#include "check/paths.hpp"

namespace galpi::tool::check {
namespace {

bool only_reads(const Stmt* use, const Outline& outline) {
  const Stmt* user = outline.parent(use);
  while (isa_and_nonnull<ParenExpr>(user)) user = outline.parent(user);
  const auto* conversion = dyn_cast_or_null<ImplicitCastExpr>(user);
  return cast<Expr>(use)->getType().isConstQualified() ||
         (conversion != nullptr && (conversion->getCastKind() == CK_LValueToRValue ||
                                    conversion->getType().isConstQualified()));
}

// Whether `use` changes the variable there and then, and leaves nothing that could do so later.
bool writes_in_place(const Stmt* use, const Outline& outline) {
  const auto* write = dyn_cast_or_null<Expr>(outline.consumer(use));
  if (isa_and_nonnull<MemberExpr>(write)) write = dyn_cast<Expr>(outline.consumer(write));
  if (write == nullptr) return false;
  const auto* unary = dyn_cast<UnaryOperator>(write);
  const auto* binary = dyn_cast<BinaryOperator>(write);
  const Call call(write);
  if (is_std(call.callee, {"getline"}) ||
      (is_std(call.callee) && call.callee->getOverloadedOperator() == OO_GreaterGreater)) {
    return true;
  }
  const bool is_write = (unary != nullptr && unary->isIncrementDecrementOp()) ||
                        (binary != nullptr && binary->isAssignmentOp()) ||
                        (is_std(call.callee) && call.object != nullptr && bare(call.object) == use);
  return is_write && (outline.is_discarded(write) || only_reads(write, outline) ||
                      (write->isPRValue() && !can_borrow(write->getType())));
}

// Whether a reference to what `use` names can outlive the lambda's call, or be told from another.
bool lets_reference_out(const Stmt* use, const Outline& body) {
  for (const auto* part = cast<Expr>(use);;) {
    const Stmt* user = body.parent(part);
    if (user == nullptr || isa<CoawaitExpr>(user)) return false;
    // A builder keeps the closure until the task that it returns has ended.
    if (isa<ReturnStmt>(user)) return !is_task(part->getType());
    const auto* whole = dyn_cast<Expr>(user);
    if (whole == nullptr) return isa<DeclStmt, CoreturnStmt>(user);
    const auto* unary = dyn_cast<UnaryOperator>(whole);
    const bool keeps = Store(whole).target != nullptr && can_borrow(part->getType());
    if (keeps || isa<LambdaExpr>(whole) || (unary != nullptr && unary->getOpcode() == UO_AddrOf)) {
      return true;
    }
    if (whole->isPRValue() && !isa<MemberExpr>(whole) && !can_borrow(whole->getType())) {
      return is_task(part->getType());  // Whatever takes a task may run it later.
    }
    part = whole;
  }
}

// Whether `test` holds for a use of `variable` in `lambda`, or in a lambda inside it.
bool any_use_in(const LambdaExpr* lambda, const ValueDecl* variable, Outlines& outlines,
                llvm::function_ref<bool(const Stmt*, const Outline&)> test) {
  const Outline& body = outlines.of(lambda->getCallOperator());
  return llvm::any_of(body.nodes(), [&](const Stmt* node) {
    const auto* inner = dyn_cast<LambdaExpr>(node);
    return inner != nullptr ? any_use_in(inner, variable, outlines, test)
                            : is_use_of(node, variable) && test(node, body);
  });
}

// Whether `use` is `[&x]`, whose lambda is judged by its body. `[&y = x]` makes another name.
bool is_plain_capture(const Stmt* use, const Outline& outline) {
  const auto* lambda = dyn_cast_or_null<LambdaExpr>(outline.parent(use));
  return lambda != nullptr &&
         llvm::any_of(llvm::zip(lambda->captures(), lambda->capture_inits()), [&](auto capture) {
           return std::get<1>(capture) == use && !lambda->isInitCapture(&std::get<0>(capture));
         });
}

bool may_write(const Stmt* use, const Outline& outline) {
  return !only_reads(use, outline) && !is_plain_capture(use, outline);
}

// The lambda, written in `owner`, that is or holds `lambda`.
const Stmt* outermost_lambda(const LambdaExpr* lambda, const Outline& owner) {
  Function function = lambda->getCallOperator();
  while (is_lambda(function) && function_around(class_of(function)) != owner.function()) {
    function = function_around(class_of(function));
  }
  return find_in(owner.function()->getBody(), [&](const Stmt* node) {
    return isa<LambdaExpr>(node) && cast<LambdaExpr>(node)->getLambdaClass() == class_of(function);
  });
}

bool is_over_before(const Stmt* write, const Stmt* closure, const VarDecl* variable,
                    const Outline& owner) {
  const Stmt* life = owner.block_of(variable);
  if (const auto* counted = dyn_cast<ForStmt>(life);
      counted != nullptr && owner.contains(counted->getInc(), write)) {
    return true;
  }
  // An init-capture lasts until the lambda's next call, and a goto can make a loop of anything.
  if (variable->isInitCapture() || llvm::any_of(owner.nodes(), llvm::IsaPred<GotoStmt>)) {
    return false;
  }
  for (const Stmt* loop = loop_around(write, owner); loop != nullptr && owner.contains(life, loop);
       loop = loop_around(loop, owner)) {
    if (owner.contains(loop, closure)) return false;
  }
  return owner.precedes(owner.full_expression(write), closure);
}

}  // namespace

bool can_capture_copy(const LambdaExpr* lambda, const ValueDecl* variable, Outlines& outlines) {
  const auto* local = dyn_cast<VarDecl>(variable);
  const Function function = definition_of(function_around(variable));
  if (local == nullptr || function == nullptr || local->getType().isVolatileQualified() ||
      any_use_in(lambda, variable, outlines, lets_reference_out)) {
    return false;
  }
  const Outline& owner = outlines.of(function);
  const Stmt* closure = outermost_lambda(lambda, owner);
  return closure != nullptr && llvm::none_of(owner.nodes(), [&](const Stmt* node) {
           if (const auto* other = dyn_cast<LambdaExpr>(node)) {
             return any_use_in(other, variable, outlines, may_write);
           }
           return is_use_of(node, variable) && may_write(node, owner) &&
                  !(writes_in_place(node, owner) && is_over_before(node, closure, local, owner));
         });
}

}  // namespace galpi::tool::check
