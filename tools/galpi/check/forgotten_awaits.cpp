#include <clang/AST/Attr.h>

#include <string>

#include "check/coroutine_types.hpp"
#include "check/fix_its.hpp"
#include "check/rules.hpp"

namespace galpi::tool::check {
namespace {

// Whether `expr` makes something whose whole point is to be awaited.
bool wants_await(const Expr* expr, const Configuration& configuration) {
  if (!expr->isPRValue() || !is_awaitable(expr->getType())) return false;
  if (!isa<CallExpr, CXXTemporaryObjectExpr, CXXFunctionalCastExpr>(expr)) return false;
  if (start_of(expr->getType()) == Start::lazy) return true;

  const Function callee = Call(expr).callee;
  // Whoever calls this operator is driving the awaiter by hand.
  if (callee != nullptr && callee->getOverloadedOperator() == OO_Coawait) return false;
  // What these give is a handle to work that has begun.
  return !is_listed(callee, configuration.spawning) &&
         !is_galpi(class_of(expr->getType()), {"Job", "Deferred", "CompletableDeferred"}) &&
         !has_word(callee,
                   {"spawn", "launch", "start", "detach", "detached", "submit", "post", "then"}) &&
         !is_named(callee, {"async"});
}

std::string subject_of(const Expr* expr) {
  const Function callee = Call(expr).callee;
  return name_of(callee).empty() ? "this" : "the result of " + quoted(callee);
}

// The value that awaiting `type` gives, as far as its members or its first argument tell.
QualType awaited_value(QualType type) {
  const CXXRecordDecl* record = class_of(type);
  for (const char* name : {"await_resume", "resume"}) {
    const auto* resume = dyn_cast_or_null<FunctionDecl>(member_named(record, name));
    if (resume != nullptr && !resume->getReturnType()->isUndeducedType()) {
      return resume->getReturnType().getNonReferenceType();
    }
  }
  const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(record);
  return instance != nullptr && instance->getTemplateArgs()[0].getKind() == TemplateArgument::Type
             ? instance->getTemplateArgs()[0].getAsType()
             : QualType();
}

// Whether nothing receives `expr`, which may be an operand of `?:` or of a comma.
bool is_thrown_away(const Expr* expr, const Outline& outline) {
  const Stmt* user = outline.consumer(expr);
  if (const auto* comma = dyn_cast_or_null<BinaryOperator>(user); comma && comma->isCommaOp()) {
    return bare(comma->getLHS()) == expr || is_thrown_away(comma, outline);
  }
  const auto* choice = dyn_cast_or_null<ConditionalOperator>(user);
  return choice != nullptr ? is_thrown_away(choice, outline) : outline.is_discarded(expr);
}

void check_dropped(const Expr* expr, const Outline& outline, Findings& findings) {
  const bool is_lazy = start_of(expr->getType()) == Start::lazy;
  const bool in_coroutine = is_coroutine(outline.function());
  if (!in_coroutine && !is_lazy) return;
  const bool has_begun = !is_lazy && is_task(expr->getType());
  // Awaited and then dropped, a guard would guard nothing.
  const bool gives_guard =
      name_holds(class_of(awaited_value(expr->getType())), {"guard", "lock", "permit"});
  findings.push_back(
      {.rule = Rule::forgotten_await,
       .where = expr->getBeginLoc(),
       .message = subject_of(expr) + " is not awaited, so " +
                  (is_lazy     ? "the coroutine never runs"
                   : has_begun ? "the code goes on before it has ended, and its error is lost"
                               : "nothing waits"),
       .remedy = !in_coroutine ? "launch it, or make this function a coroutine and co_await it"
                 : has_begun   ? "write co_await before it, or cast it to void to let it run alone"
                 : gives_guard ? "write co_await before it, and keep the result in a variable"
                               : "write co_await before it",
       .fix = outline.is_discarded(expr) && !gives_guard ? insert_await(expr, outline) : Fix()});
}

void check_tested(const Expr* expr, const Outline& outline, Findings& findings) {
  const auto* member = dyn_cast_or_null<MemberExpr>(outline.consumer(expr));
  if (member == nullptr || !isa<CXXConversionDecl>(member->getMemberDecl()) ||
      !cast<CXXConversionDecl>(member->getMemberDecl())->getConversionType()->isBooleanType()) {
    return;
  }
  const QualType value = awaited_value(expr->getType());
  findings.push_back(
      {.rule = Rule::forgotten_await,
       .where = expr->getBeginLoc(),
       .message = subject_of(expr) + " is not awaited, so this tests the task and not its value",
       .remedy = "write co_await before it",
       .fix = !value.isNull() && value->isScalarType() ? insert_await(expr, outline) : Fix()});
}

void check_unused(const VarDecl* variable, const Outline& outline, Unit& unit) {
  const Expr* value = variable->hasInit() ? bare(variable->getInit()) : nullptr;
  if (value == nullptr || !isa<CallExpr>(value) || !wants_await(value, unit.configuration) ||
      variable->isReferenced() || variable->hasAttr<UnusedAttr>() ||
      (is_task(value->getType()) && start_of(value->getType()) != Start::lazy)) {
    return;
  }
  const QualType awaited = awaited_value(value->getType());
  const bool has_result = awaited.isNull() || !awaited->isVoidType();
  const bool can_hold =
      variable->getType()->getContainedAutoType() != nullptr && !awaited.isNull() && has_result;
  unit.findings.push_back(
      {.rule = Rule::forgotten_await,
       .where = value->getBeginLoc(),
       .message = quoted(variable) + " holds a wait that is never awaited" +
                  (has_result ? ", and not its result" : ""),
       .remedy = has_result ? "write co_await before the call" : "co_await it, or remove it",
       .fix = can_hold ? insert_await(value, outline) : Fix()});
}

// A lambda that gives a lazy task, where its caller throws the result away.
void check_ignored_result(const Call& call, Findings& findings) {
  const auto* wrapper = dyn_cast_or_null<ClassTemplateSpecializationDecl>(class_of(call.callee));
  bool ignores = is_std(call.callee, {"for_each"});
  if (isa_and_nonnull<CXXConstructorDecl>(call.callee)) {
    ignores = is_std(class_of(call.callee), {"thread", "jthread"});
    if (is_std(wrapper, {"function"})) {
      const auto* signature = wrapper->getTemplateArgs()[0].getAsType()->getAs<FunctionType>();
      ignores = signature != nullptr && signature->getReturnType()->isVoidType();
    }
  }
  if (!ignores || call.arguments.empty()) return;
  const Expr* callable =
      isa<CXXConstructorDecl>(call.callee) ? call.arguments.front() : call.arguments.back();
  const CXXRecordDecl* closure = class_of(callable->getType());
  if (closure == nullptr || !closure->isLambda()) return;
  const QualType result = closure->getLambdaCallOperator()->getReturnType();
  if (!is_awaitable(result) || start_of(result) != Start::lazy) return;
  findings.push_back({Rule::forgotten_await, callable->getBeginLoc(),
                      "the task that this lambda returns is thrown away, so it never runs",
                      "pass a plain lambda that launches the task, or await each in a loop"});
}

}  // namespace

void check_forgotten_awaits(Unit& unit) {
  for (const Function function : unit.compiled) {
    const Outline& outline = unit.outlines.of(function);
    for (const Stmt* node : outline.nodes()) {
      check_ignored_result(Call(node), unit.findings);
      const auto* expr = dyn_cast<Expr>(node);
      if (expr == nullptr || !wants_await(expr, unit.configuration)) continue;
      if (is_thrown_away(expr, outline)) check_dropped(expr, outline, unit.findings);
      if (isa<CallExpr>(expr) && is_coroutine(function)) check_tested(expr, outline, unit.findings);
    }
    if (!is_coroutine(function)) continue;
    for (const auto& [variable, declaration] : outline.locals())
      check_unused(variable, outline, unit);
  }
}

}  // namespace galpi::tool::check
