#include "check/fix_its.hpp"
#include "check/rules.hpp"
#include "check/tracer.hpp"

// The bridge from a callback API: the block of suspend_coroutine, or an awaiter's await_suspend.

namespace galpi::tool::check {
namespace {

bool is_continuation(const ValueDecl* variable) {
  const CXXRecordDecl* record = class_of(variable->getType());
  return is_galpi(record, {"Continuation", "CancellableContinuation"}) ||
         is_std(record, {"coroutine_handle"});
}

// Whether `function` does nothing with its parameter but call it.
bool only_calls(Function function, unsigned index, Outlines& outlines) {
  function = definition_of(function);
  if (function == nullptr || index >= function->getNumParams()) return false;
  const Outline& outline = outlines.of(function);
  return llvm::all_of(outline.nodes(), [&](const Stmt* node) {
    if (!isa<DeclRefExpr>(node) || named_by(node) != function->getParamDecl(index)) return true;
    const Expr* called = Call(outline.consumer(node)).object;
    return called != nullptr && bare(called) == node;
  });
}

// Whether the lambda `callback` can be called after the function that it is written in returns.
bool is_handed_on(const Expr* callback, const Outline& outline, Outlines& outlines) {
  const Stmt* user = outline.consumer(callback);
  while (isa_and_nonnull<CXXConstructExpr, CXXFunctionalCastExpr>(user) &&
         !is_std(class_of(cast<Expr>(user)->getType()), {"thread", "jthread"})) {
    user = outline.consumer(user);
  }
  if (const auto* declaration = dyn_cast_or_null<DeclStmt>(user)) {
    const auto* variable = dyn_cast<VarDecl>(*declaration->decl_begin());
    return llvm::any_of(outline.nodes(), [&](const Stmt* node) {
      return isa<DeclRefExpr>(node) && named_by(node) == variable &&
             outline.precedes(declaration, node) &&
             is_handed_on(cast<Expr>(node), outline, outlines);
    });
  }
  const Call call(user);
  if (!isa_and_nonnull<CallExpr, CXXConstructExpr>(user)) return false;
  if (is_std(call.callee, {"move"})) return is_handed_on(cast<Expr>(user), outline, outlines);
  if (const Store store(user); store.target != nullptr) {
    return !is_local_of(store.holder(), outline.function());
  }
  if (is_std(call.callee)) {
    return is_named(class_of(call.callee), {"thread", "jthread", "function"}) ||
           is_named(call.callee, {"async"});
  }
  for (const auto& [index, argument] : llvm::enumerate(call.arguments)) {
    if (outline.contains(argument, callback)) return !only_calls(call.callee, index, outlines);
  }
  return false;
}

void check_captured_continuation(const LambdaExpr* lambda, const Outline& outline, Unit& unit) {
  const Function in = outline.function();
  for (const LambdaCapture& capture : lambda->captures()) {
    if (capture.getCaptureKind() != LCK_ByRef) continue;
    const auto* parameter = dyn_cast<ParmVarDecl>(capture.getCapturedVar());
    if (parameter == nullptr || function_around(parameter) != in || !is_continuation(parameter) ||
        (parameter->getType()->isReferenceType() && !is_lambda(in)) ||
        !is_handed_on(lambda, outline, unit.outlines)) {
      continue;
    }
    const auto waits = [&](const Stmt* node) {
      return !outline.precedes(node, lambda) && !outline.contains(node, lambda) &&
             has_word(Call(node).callee, {"join", "wait", "run"});
    };
    if (llvm::any_of(outline.nodes(), waits)) continue;
    unit.findings.push_back({.rule = Rule::callback_borrow,
                             .where = capture.getLocation(),
                             .message = "the callback refers to " + quoted(parameter) +
                                        ", which will be gone when this function returns",
                             .remedy = "capture it by value: it is a handle, and cheap to copy",
                             .fix = capture_copy(lambda, parameter, unit.outlines)});
  }
}

// Whether the callee can write through `argument`, or it is a callback that uses what it captured.
bool lends_storage(const Expr* argument) {
  const QualType type = argument->getType();
  if (type->isPointerType()) return !type->getPointeeType().isConstQualified();
  if (const auto* span = dyn_cast_or_null<ClassTemplateSpecializationDecl>(class_of(type));
      is_std(span, {"span"})) {
    return !span->getTemplateArgs()[0].getAsType().isConstQualified();
  }
  return is_named(class_of(type), {"mutable_buffer", "mutable_buffers_1"}) ||
         isa<LambdaExpr>(argument->IgnoreUnlessSpelledInSource());
}

// A cancelled wait ends at once, and the frame goes, while the operation that it began runs on.
void check_cancellable_block(const Outline& block, Tracer& tracer, Findings& findings) {
  const Function in = block.function();
  if (in->getNumParams() != 1 || calls(in->getBody(), {"invoke_on_cancellation"})) return;
  const ParmVarDecl* continuation = in->getParamDecl(0);
  if (!is_galpi(class_of(continuation->getType()), {"CancellableContinuation"})) return;
  for (const Stmt* node : block.nodes()) {
    const auto* call = dyn_cast<CallExpr>(node);
    if (call == nullptr || is_within(call->getDirectCallee(), {"galpi"})) continue;
    const auto has_continuation = [&](const Expr* each) { return mentions(each, continuation); };
    if (llvm::none_of(call->arguments(), has_continuation)) continue;
    for (const Expr* argument : call->arguments()) {
      if (!lends_storage(argument)) continue;
      for (const Loan& loan : tracer.contents(argument, in)) {
        if (loan.of != Loan::Of::variable || !is_coroutine(loan.owner)) continue;
        findings.push_back(finding_about(
            loan, block, call, Rule::callback_borrow,
            "the operation is lent " + describe(loan) +
                ", which a cancellation destroys while the operation runs on",
            "stop the operation in invoke_on_cancellation, let the callback own the data, or wait "
            "with suspend_coroutine"));
      }
    }
  }
}

}  // namespace

void check_callbacks(Unit& unit) {
  Tracer tracer(unit.outlines);
  for (const Function function : unit.compiled) {
    if (is_coroutine(function) || llvm::none_of(function->parameters(), is_continuation)) continue;
    const Outline& outline = unit.outlines.of(function);
    for (const Stmt* node : outline.nodes()) {
      if (const auto* lambda = dyn_cast<LambdaExpr>(node)) {
        check_captured_continuation(lambda, outline, unit);
      }
    }
    if (is_lambda(function)) check_cancellable_block(outline, tracer, unit.findings);
  }
}

}  // namespace galpi::tool::check
