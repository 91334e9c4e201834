#include "check/fix_its.hpp"

#include <clang/AST/TypeLoc.h>
#include <clang/Basic/SourceManager.h>

#include <string>

#include "check/copied_captures.hpp"
#include "check/paths.hpp"

namespace galpi::tool::check {
namespace {

// A suspension under a thread's lock can deadlock.
bool may_hold_lock_at(const Stmt* node, const Outline& outline) {
  const auto is_guard = [&](const auto& local) {
    const auto& [variable, declaration] = local;
    return is_std(class_of(variable->getType()),
                  {"lock_guard", "unique_lock", "scoped_lock", "shared_lock"}) &&
           outline.precedes(declaration, node) &&
           outline.contains(outline.block_of(variable), node);
  };
  const auto locks = [](const Stmt* other) {
    const Function callee = Call(other).callee;
    return callee != nullptr && has_word(callee, {"lock"}) &&
           !is_awaitable(callee->getReturnType());
  };
  return llvm::any_of(outline.locals(), is_guard) || llvm::any_of(outline.nodes(), locks);
}

// Once others can run, they can change a container that the coroutine does not own.
bool is_in_loop_over_shared_range(const Stmt* node, const Outline& outline) {
  while ((node = loop_around(node, outline)) != nullptr) {
    const auto* loop = dyn_cast<CXXForRangeStmt>(node);
    if (loop != nullptr && !is_local_of(named_by(loop->getRangeInit()), outline.function())) {
      return true;
    }
  }
  return false;
}

// Work that has begun may be meant to run alone, and may never end.
bool does_nothing_until_awaited(const Expr* awaitable) {
  const QualType type = awaitable->getType();
  if (is_task(type)) return start_of(type) == Start::lazy;
  return is_within(class_of(type), {"galpi"}) || !isa<CallExpr>(awaitable);
}

bool allows_await_at(const Stmt* node, const Outline& outline) {
  if (may_hold_lock_at(node, outline)) return false;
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
         (record->hasSimpleCopyConstructor() || declares_copy_constructor(record));
}

}  // namespace

Fix insert_await(const Expr* awaitable, const Outline& outline) {
  const Function in = outline.function();
  const CXXRecordDecl* record = class_of(awaitable->getType());
  // galpi's and Asio's tasks can be awaited only in their own kind, and `a && b` needs brackets.
  const auto* operation = dyn_cast<CXXOperatorCallExpr>(awaitable);
  if (!does_nothing_until_awaited(awaitable) || !allows_await_at(awaitable, outline) ||
      (is_within(record, {"galpi"}) && !returns_galpi_task(in)) ||
      is_within(record, {"asio"}) != is_within(returned_class(in), {"asio"}) ||
      (operation != nullptr && operation->getOperator() != OO_Call)) {
    return {};
  }
  return {FixItHint::CreateInsertion(awaitable->getBeginLoc(), "co_await ")};
}

Fix suspend_instead(const Expr* blocking_call, const Outline& outline) {
  if (!returns_galpi_task(outline.function()) || !outline.is_discarded(blocking_call) ||
      !allows_await_at(blocking_call, outline) ||
      is_in_loop_over_shared_range(blocking_call, outline)) {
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
  // A copy would slice a derived object, or take the writes that were meant for the original.
  const QualType type = reference->getType();
  if (!reference->getASTContext().hasSameUnqualifiedType(type->getPointeeType(),
                                                         value->getType()) ||
      (type->isLValueReferenceType() && !type->getPointeeType().isConstQualified())) {
    return {};
  }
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
  // The body of a plain lambda would run later than it does now.
  if (lambda == nullptr || !is_coroutine(lambda->getCallOperator())) return {};
  for (const Expr* argument : Call(launch).arguments) {
    const auto* call = dyn_cast<CXXOperatorCallExpr>(argument->IgnoreUnlessSpelledInSource());
    if (call != nullptr && call->getNumArgs() == 1 && call->getArg(0)->IgnoreImplicit() == lambda) {
      return {FixItHint::CreateReplacement({lambda->getEndLoc(), call->getEndLoc()}, "}")};
    }
  }
  return {};
}

Fix capture_copy(const LambdaExpr* lambda, const ValueDecl* variable, Outlines& outlines) {
  if (!can_capture_copy(lambda, variable, outlines)) return {};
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

Fix capture_copy_if_simple(const Loan& loan, const Outline& outline, Outlines& outlines) {
  const auto* lambda = dyn_cast_or_null<LambdaExpr>(outline.parent(loan.site));
  if (lambda == nullptr || lambda->isGenericLambda() || named_by(loan.site) != loan.variable) {
    return {};
  }
  const QualType type = loan.variable->getType();
  const bool is_simple = type->isArithmeticType() || type->isEnumeralType() ||
                         is_std(type->getAsCXXRecordDecl(), {"basic_string"});
  return is_simple ? capture_copy(lambda, loan.variable, outlines) : Fix();
}

}  // namespace galpi::tool::check
