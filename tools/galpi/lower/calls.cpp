// The part of Expressions that lowers calls and suspension points.

#include <clang/Basic/TargetInfo.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "lower/call_names.hpp"
#include "lower/expressions.hpp"

namespace galpi::tool {
namespace {

using llvm::dyn_cast;
using llvm::isa;
using Role = Operand::Role;

// The mask of galpi_lowered::by_address has this many bits.
constexpr unsigned most_parameters = 64;

bool is_operator(const clang::Expr* expr, clang::OverloadedOperatorKind kind) {
  const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(expr);
  return call != nullptr && call->getOperator() == kind;
}

bool is_by_value(const Operand& operand) {
  return operand.role == Role::argument && is_built_in_place(operand.expr);
}

bool is_through_pointer(const clang::CallExpr& call) {
  const auto* member = dyn_cast<clang::MemberExpr>(call.getCallee()->IgnoreParens());
  return member != nullptr && member->isArrow();
}

}  // namespace

bool Expressions::is_promise(const clang::Expr* expr) const {
  const auto* name = dyn_cast<clang::DeclRefExpr>(syntax_.written(expr));
  return name != nullptr && name->getDecl() == source_->coroutine.getPromiseDecl();
}

const clang::ValueDecl* Expressions::promise_member(const clang::Expr* expr) const {
  const auto* member = dyn_cast<clang::MemberExpr>(syntax_.written(expr));
  return member != nullptr && is_promise(member->getBase()) ? member->getMemberDecl() : nullptr;
}

const clang::ValueDecl* Expressions::promise_hook(const clang::Expr* expr) const {
  const auto* call = dyn_cast<clang::CallExpr>(expr);
  if (call == nullptr) return nullptr;
  // A member function with a `this` parameter.
  if (call->getNumArgs() > 0 && is_promise(call->getArg(0))) return call->getDirectCallee();
  return promise_member(is_operator(call, clang::OO_Call) ? call->getArg(0) : call->getCallee());
}

bool Expressions::is_made_up_call(const clang::Expr* expr) const {
  return is_operator(expr, clang::OO_Coawait) || promise_hook(expr) != nullptr;
}

// Clang destroys a by-value parameter at the end of the caller's full-expression.
bool Expressions::outlasts_call(const Operand& argument, const clang::Expr* call) {
  if (!is_by_value(argument)) return false;
  const clang::FunctionDecl* callee = callee_of(call);
  // These take what they need out of the parameter; another function might point into it.
  const bool keeps_no_pointer =
      callee != nullptr &&
      (isa<clang::CXXConstructorDecl>(callee) || is_in_standard_library(callee) ||
       llvm::isa_and_nonnull<clang::CoroutineBodyStmt>(callee->getBody()));
  return !keeps_no_pointer || !is_unobservable(argument.expr->getType());
}

bool Expressions::has_lasting_default(const Operand& argument, const clang::Expr* call) {
  const auto* omitted = dyn_cast<clang::CXXDefaultArgExpr>(argument.expr);
  if (omitted == nullptr) return false;
  if (!isa<clang::MaterializeTemporaryExpr>(
          without_pure_conversions(without_cleanups(omitted->getExpr())))) {
    return isa<clang::CallExpr>(call) && outlasts_call(argument, call);
  }
  const clang::FunctionDecl* callee = callee_of(call);
  const clang::CXXRecordDecl* record = omitted->getType()->getAsCXXRecordDecl();
  const bool is_kept_by_nobody = (callee != nullptr && is_in_standard_library(callee)) ||
                                 (record != nullptr && record->isEmpty());
  return !is_kept_by_nobody || !is_unobservable(omitted->getType());
}

Code Expressions::lower_default(const Operand& operand, Mode mode, bool by_address) {
  const auto text = spell_foreign(prelude_->types, operand.expr);
  if (!text) {
    refuse(operand.expr->getExprLoc(),
           "a default argument of this call makes a temporary; write the argument out");
  }
  const clang::Expr* value = without_pure_conversions(
      without_cleanups(llvm::cast<clang::CXXDefaultArgExpr>(operand.expr)->getExpr()));
  const bool is_temporary = mode.held && isa<clang::MaterializeTemporaryExpr>(value);
  if (!is_temporary && !(by_address && is_by_value(operand))) return *text;
  const std::string name = names_->numbered("argument");
  const clang::QualType type = value->getType().getUnqualifiedType();
  const ObjectId id =
      objects_->add({.ast_type = type, .name = name, .type = type_for(type, nullptr, "", name)});
  temporaries_.push_back(id);
  if (is_temporary) extend_life(*llvm::cast<clang::MaterializeTemporaryExpr>(value), id);
  const Code code = construction(id, Code::storage(id), operand.expr, *text);
  Code lvalue = Code::value(id);
  if (mode.is_inline) {
    lvalue = Code::choice("(" + code + ", " + lvalue + ")", lvalue);
  } else {
    add_construction(id, code, nullptr);
  }
  return is_temporary ? (operand.expr->isLValue() ? "std::as_const(" : "std::move(") + lvalue + ")"
                      : lvalue;
}

// A by-value parameter is built by the caller. If that happens before a suspension, or it must
// outlive one, its place is the frame.
bool Expressions::wants_address(const clang::Expr* call, Mode mode) {
  const Operands operands = operands_of(call);
  for (const auto& [index, operand] : llvm::enumerate(operands.list)) {
    if (!is_by_value(operand)) continue;
    if ((mode.held && outlasts_call(operand, call)) || aggregate_in_parts(operand.expr) != nullptr)
      return true;
    if (!mode.is_inline && !is_unobservable(operand.expr->getType()) &&
        should_pin(operands, index, mode, false)) {
      return true;
    }
  }
  return false;
}

bool Expressions::can_call_by_address(const clang::Expr* expr, Mode mode) {
  const auto* call = dyn_cast<clang::CallExpr>(expr);
  if (call == nullptr || call->getNumArgs() > most_parameters ||
      !source_->context.getTargetInfo().getCXXABI().isItaniumFamily() ||
      is_operator(call, clang::OO_PlusPlus) || is_operator(call, clang::OO_MinusMinus)) {
    return false;
  }
  const clang::ValueDecl* hook = promise_hook(call);
  if (hook != nullptr && !isa<clang::CXXMethodDecl>(hook)) return false;
  for (const Operand& operand : operands_of(call).list) {
    if (isa<clang::CXXDefaultArgExpr>(operand.expr) &&
        !spell_foreign(prelude_->types, operand.expr))
      return false;
    if (operand.role == Role::callee && mode.is_inline &&
        !is_stable(operand.expr, source_->context)) {
      return false;
    }
  }
  const clang::Expr* callee = call->getCallee()->IgnoreParenImpCasts();
  if (call->getDirectCallee() != nullptr && isa<clang::DeclRefExpr, clang::MemberExpr>(callee)) {
    return spell_function_pointer(*source_, prelude_->types, *copier_, *call, "").has_value();
  }
  const clang::QualType type = call->getCallee()->getType();
  return type->isFunctionPointerType() && !callee->getType()->isRecordType() &&
         !isa<clang::CXXMemberCallExpr>(callee) &&
         !type->getPointeeType()->castAs<clang::FunctionProtoType>()->isVariadic();
}

Code Expressions::call_by_address(const clang::CallExpr& call, const std::vector<Value>& values) {
  std::vector<Code> arguments;
  std::vector<std::string> built;
  Code target;
  for (const Value& value : values) {
    if (value.operand.role == Role::callee) target = value.code;
    if (value.operand.role != Role::argument) continue;
    arguments.resize(std::max<std::size_t>(arguments.size(), value.operand.position + 1));
    arguments[value.operand.position] = value.code;
    if (is_by_value(value.operand)) built.push_back(std::to_string(value.operand.position));
  }
  if (call.getDirectCallee() != nullptr &&
      isa<clang::DeclRefExpr, clang::MemberExpr>(call.getCallee()->IgnoreParenImpCasts())) {
    if (is_through_pointer(call)) target = "*" + as_postfix(target);
    const Code pointer = *spell_function_pointer(*source_, prelude_->types, *copier_, call, target);
    target = target.empty() ? pointer : pointer + ", " + target;
  }
  prelude_->require(Support::by_address);
  return "galpi_lowered::by_address<" + llvm::join(built, ", ") + ">(" + target + ")(" +
         join(arguments, ", ") + ")";
}

Code Expressions::lower_call(const clang::Expr* call, Mode mode) {
  const bool is_wanted = wants_address(call, mode);
  if (is_wanted && can_call_by_address(call, mode)) {
    return call_by_address(*llvm::cast<clang::CallExpr>(call), lower_operands(call, mode, true));
  }
  for (const Operand& operand : operands_of(call).list) {
    if (is_wanted && is_by_value(operand) && !is_unobservable(operand.expr->getType())) {
      remarks_.push_back({operand.expr->getExprLoc(),
                          "this by-value parameter may be destroyed sooner than in "
                          "Clang, as the standard allows"});
    }
  }
  const auto values = lower_operands(call, mode);
  if (!is_made_up_call(call)) return rebuild(call, values);
  Code object;
  std::vector<Code> arguments;
  for (const Value& value : values) {
    if (value.operand.role == Role::callee) {
      object = as_postfix(value.code) + ".";
    } else if (!value.code.empty() && !is_promise(value.operand.expr)) {
      arguments.push_back(value.code);
    }
  }
  const clang::ValueDecl* hook = promise_hook(call);
  const Code name = hook == nullptr ? object + "operator co_await"
                                    : Code::value(promise_object) + "." + hook->getNameAsString();
  return name + "(" + join(arguments, ", ") + ")";
}

Code Expressions::await(const clang::CoroutineSuspendExpr& suspension, Point point) {
  const std::string name = point == Point::inner     ? names_->numbered("awaiter")
                           : point == Point::initial ? names_->fresh("initial_awaiter")
                                                     : names_->fresh("final_awaiter");
  const unsigned token = point == Point::inner
                             ? span_of(source_->tokens, suspension.getKeywordLoc()).first
                         : point == Point::initial ? source_->survey.body.first
                                                   : source_->survey.body.last;
  steps_->locate(token);
  const Code awaiter = pin_lvalue(suspension.getCommonExpr(), name);
  steps_->locate(token);
  const auto number = static_cast<unsigned>(labels_.size());
  Label& label = labels_.emplace_back(Label{.suspension = &suspension, .line = steps_->line()});
  if (point == Point::inner) {
    label.name = names_->fresh("label_" + std::to_string(number));
    label.source = span_of(source_->tokens, suspension.getSourceRange());
  }
  steps_->add(step::Suspend{number, awaiter});
  return awaiter + ".await_resume()";
}

}  // namespace galpi::tool
