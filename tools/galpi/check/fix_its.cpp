#include "check/fix_its.hpp"

#include <clang/AST/TypeLoc.h>
#include <clang/Basic/SourceManager.h>

#include <string>

#include "check/paths.hpp"

namespace galpi::tool::check {
namespace {

bool allows_await_at(const Stmt* node, const Outline& outline) {
  for (const Stmt* outer = node; outer != nullptr; outer = outline.parent(outer)) {
    if (isa<CXXCatchStmt>(outer)) return false;
  }
  // A template may have other instances, and a generator may forbid co_await.
  const Function in = outline.function();
  return is_coroutine(in) && !in->isTemplateInstantiation() && !in->isDependentContext() &&
         (returns_galpi_task(in) || llvm::any_of(outline.nodes(), llvm::IsaPred<CoawaitExpr>) ||
          is_awaitable(in->getReturnType()));
}

bool declares_delay(Function task_coroutine) {
  const DeclContext* space = returned_class(task_coroutine)->getDeclContext();
  while (space->isInlineNamespace()) space = space->getParent();
  return !space->lookup(&task_coroutine->getASTContext().Idents.get("delay")).empty();
}

bool can_be_copied(QualType type) {
  const CXXRecordDecl* record = class_of(type);
  if (record == nullptr) return !type->isArrayType();
  // A standard container claims that it can, whatever its elements say.
  if (const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(record);
      is_std(instance) && !is_shared_pointer(type)) {
    for (const TemplateArgument& argument : instance->getTemplateArgs().asArray().take_front(2)) {
      if (argument.getKind() == TemplateArgument::Type && !can_be_copied(argument.getAsType())) {
        return false;
      }
    }
  }
  return record->hasDefinition() &&
         (record->hasSimpleCopyConstructor() ||
          llvm::any_of(record->ctors(), [](const CXXConstructorDecl* constructor) {
            return constructor->isCopyConstructor() && !constructor->isDeleted();
          }));
}

}  // namespace

Fix insert_await(const Expr* awaitable, const Outline& outline) {
  const Function in = outline.function();
  const CXXRecordDecl* record = class_of(awaitable->getType());
  // galpi's and Asio's tasks can be awaited only in their own kind, and `a && b` needs brackets.
  const auto* operation = dyn_cast<CXXOperatorCallExpr>(awaitable);
  if (!allows_await_at(awaitable, outline) ||
      (is_within(record, {"galpi"}) && !returns_galpi_task(in)) ||
      is_within(record, {"asio"}) != is_within(returned_class(in), {"asio"}) ||
      (operation != nullptr && operation->getOperator() != OO_Call)) {
    return {};
  }
  return {FixItHint::CreateInsertion(awaitable->getBeginLoc(), "co_await ")};
}

Fix suspend_instead(const Expr* blocking_call, const Outline& outline) {
  if (!returns_galpi_task(outline.function()) || !outline.is_discarded(blocking_call) ||
      !allows_await_at(blocking_call, outline)) {
    return {};
  }
  const Function callee = Call(blocking_call).callee;
  if (is_std(callee, {"sleep_for"}) && declares_delay(outline.function())) {
    return {FixItHint::CreateReplacement(
        cast<CallExpr>(blocking_call)->getCallee()->getSourceRange(), "co_await galpi::delay")};
  }
  if (is_galpi(callee, {"join_blocking"}) && isa<CXXMemberCallExpr>(blocking_call)) {
    return {FixItHint::CreateInsertion(blocking_call->getBeginLoc(), "co_await "),
            FixItHint::CreateReplacement(blocking_call->getExprLoc(), "join")};
  }
  return {};
}

Fix hold_by_value(const VarDecl* reference) {
  const Expr* value = bare(reference->getInit());
  const bool moves = value->isXValue() && !value->getType().isConstQualified();
  if (reference->isImplicit() || !(moves || can_be_copied(value->getType()))) return {};
  const auto written = reference->getTypeSourceInfo()->getTypeLoc().getAs<ReferenceTypeLoc>();
  if (written.isNull()) return {};
  // In `auto &name` the sign is all that parts two words.
  const SourceManager& sources = reference->getASTContext().getSourceManager();
  const SourceLocation sign = written.getSigilLoc();
  const char* text = sources.getCharacterData(sign);
  const bool has_space = text[-1] == ' ' || text[text[1] == '&' ? 2 : 1] == ' ';
  return {FixItHint::CreateReplacement(sign, has_space ? "" : " ")};
}

Fix pass_uncalled(const Expr* closure, const Expr* launch) {
  const auto* lambda = dyn_cast<LambdaExpr>(bare(closure));
  for (const Expr* argument : Call(launch).arguments) {
    const auto* call = dyn_cast<CXXOperatorCallExpr>(argument->IgnoreUnlessSpelledInSource());
    if (lambda != nullptr && call != nullptr && call->getNumArgs() == 1 &&
        call->getArg(0)->IgnoreImplicit() == lambda) {
      return {FixItHint::CreateReplacement({lambda->getEndLoc(), call->getEndLoc()}, "}")};
    }
  }
  return {};
}

Fix capture_copy(const LambdaExpr* lambda, const ValueDecl* variable) {
  if (isa<BindingDecl>(variable)) return {};
  const std::string name = variable->getNameAsString();
  const auto& captures = lambda->captures();
  const auto* capture = llvm::find_if(captures, [&](const LambdaCapture& each) {
    return each.getCaptureKind() == LCK_ByRef && each.getCapturedVar() == variable;
  });
  if (capture == captures.end()) return {};
  if (capture->isImplicit()) {
    return {FixItHint::CreateInsertion(lambda->getIntroducerRange().getEnd(), ", " + name)};
  }
  // The tree has no place for the `&`, and `[=, x]` is not allowed.
  const SourceManager& sources = variable->getASTContext().getSourceManager();
  const SourceLocation sign = capture->getLocation().getLocWithOffset(-1);
  if (lambda->getCaptureDefault() == LCD_ByCopy || sign.isMacroID() ||
      *sources.getCharacterData(sign) != '&') {
    return {};
  }
  return {FixItHint::CreateRemoval(CharSourceRange::getCharRange(sign, capture->getLocation()))};
}

Fix capture_copy_if_only_read(const Loan& loan, const Outline& outline, Outlines& outlines) {
  const auto* lambda = dyn_cast_or_null<LambdaExpr>(outline.parent(loan.site));
  if (lambda == nullptr || lambda->isGenericLambda() || named_by(loan.site) != loan.variable) {
    return {};
  }
  const QualType type = loan.variable->getType();
  if (!type->isArithmeticType() && !type->isEnumeralType() &&
      !is_std(class_of(type), {"basic_string"})) {
    return {};
  }
  const Outline& body = outlines.of(lambda->getCallOperator());
  const auto may_write = [&](const Stmt* node) {
    if (!is_use_of(node, loan.variable) || type.isConstQualified()) return false;
    const auto* cast = dyn_cast_or_null<ImplicitCastExpr>(body.parent(node));
    return cast == nullptr ||
           (cast->getCastKind() != CK_LValueToRValue && !cast->getType().isConstQualified());
  };
  return llvm::any_of(body.nodes(), may_write) ? Fix() : capture_copy(lambda, loan.variable);
}

}  // namespace galpi::tool::check
