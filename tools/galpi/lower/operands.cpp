#include "lower/operands.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>

#include <algorithm>
#include <array>

#include "driver/types.hpp"

namespace galpi::tool {
namespace {

using llvm::dyn_cast;
using llvm::isa;
using Role = Operand::Role;

// Moving these hands over a pointer, whatever the elements are.
constexpr std::array pointer_owners = {
    "deque",  "forward_list", "list",          "map",           "multimap", "multiset",  "set",
    "vector", "unique_ptr",   "unordered_map", "unordered_set", "weak_ptr", "shared_ptr"};

bool is_comma(const clang::Expr* expr) {
  expr = expr->IgnoreImplicit();
  if (const auto* builtin = dyn_cast<clang::BinaryOperator>(expr)) return builtin->isCommaOp();
  const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(expr);
  return call != nullptr && call->getOperator() == clang::OO_Comma;
}

bool is_movable(const clang::CXXRecordDecl& record) {
  return record.hasSimpleMoveConstructor() || llvm::any_of(record.ctors(), [](const auto* each) {
           return each->isCopyOrMoveConstructor() && !each->isDeleted();
         });
}

bool has_only(clang::QualType type, bool (*property)(clang::QualType)) {
  const clang::CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (record == nullptr) return true;
  if (!record->hasDefinition()) return is_in_standard_library(record);
  if (record->canPassInRegisters() && record->isTriviallyCopyable()) return true;
  if (!is_movable(*record)) return false;
  if (is_in_standard_library(record)) {
    const auto* special = dyn_cast<clang::ClassTemplateSpecializationDecl>(record);
    return special == nullptr || llvm::all_of(type_arguments(*special), property);
  }
  const auto is_own_code = [](const clang::CXXMethodDecl* method) {
    const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(method);
    return method->isUserProvided() &&
           (constructor != nullptr ? constructor->isCopyOrMoveConstructor()
                                   : isa<clang::CXXDestructorDecl>(method));
  };
  return llvm::none_of(record->methods(), is_own_code) &&
         llvm::all_of(record->bases(),
                      [&](const auto& base) { return property(base.getType()); }) &&
         llvm::all_of(record->fields(),
                      [&](const auto* field) { return property(field->getType()); });
}

// A standard container copies the elements out of its initializer_list at once.
const clang::Expr* skip_consumed_list(const clang::Expr* argument, const clang::Decl* constructor) {
  const auto* list = dyn_cast<clang::CXXStdInitializerListExpr>(argument);
  const auto* method = llvm::dyn_cast_or_null<clang::CXXConstructorDecl>(constructor);
  if (list == nullptr || method == nullptr || !is_in_standard_library(method) ||
      method->getParent()->hasTrivialDestructor() ||
      !is_unobservable(list->getSubExpr()->getType())) {
    return argument;
  }
  return list->getSubExpr()->IgnoreImplicit();
}

void add_arguments(Operands& operands, llvm::ArrayRef<const clang::Expr*> arguments,
                   const clang::Decl* callee) {
  for (const auto& [position, argument] : llvm::enumerate(arguments)) {
    const clang::Expr* expr = skip_consumed_list(argument, callee);
    operands.list.push_back(
        {expr, expr == argument ? Role::argument : Role::result, static_cast<unsigned>(position)});
  }
}

Operands operands_of_operator(const clang::CXXOperatorCallExpr& call) {
  Operands operands;
  llvm::ArrayRef<const clang::Expr*> arguments(call.getArgs(), call.getNumArgs());
  const clang::OverloadedOperatorKind kind = call.getOperator();
  if (kind == clang::OO_PlusPlus || kind == clang::OO_MinusMinus) {
    arguments = arguments.take_front();
  }
  if (isa<clang::CXXMethodDecl>(call.getDirectCallee())) {
    operands.list.push_back({arguments.front(), Role::callee});
    arguments = arguments.drop_front();
  }
  add_arguments(operands, arguments, nullptr);
  if (call.isAssignmentOp()) std::ranges::reverse(operands.list);
  // GCC does not keep the order of an overloaded assignment's or shift's operands in every case.
  operands.is_sequenced = kind == clang::OO_LessLess || kind == clang::OO_GreaterGreater;
  return operands;
}

Operands operands_of_call(const clang::CallExpr& call) {
  Operands operands{.list = {}, .is_sequenced = call.getNumArgs() < 2};
  const clang::Expr* callee = call.getCallee()->IgnoreParenImpCasts();
  const auto* member = dyn_cast<clang::MemberExpr>(callee);
  const auto* pointer = dyn_cast<clang::BinaryOperator>(callee);
  const auto* name = dyn_cast<clang::DeclRefExpr>(callee);
  if (member != nullptr && isa<clang::CXXMethodDecl>(member->getMemberDecl())) {
    operands.list.push_back({member->getBase(), Role::callee});
  } else if (const auto* destructor = dyn_cast<clang::CXXPseudoDestructorExpr>(callee)) {
    operands.list.push_back({destructor->getBase(), Role::callee});
  } else if (pointer != nullptr && isa<clang::CXXMemberCallExpr>(call)) {
    operands.list = {{pointer->getLHS(), Role::callee}, {pointer->getRHS(), Role::ordinary}};
  } else if (name == nullptr || !isa<clang::FunctionDecl>(name->getDecl())) {
    operands.list.push_back({call.getCallee(), Role::callee});
  }
  add_arguments(operands, {call.getArgs(), call.getNumArgs()}, nullptr);
  return operands;
}

Operands operands_of_binary(const clang::BinaryOperator& binary) {
  const clang::Expr* left = binary.getLHS();
  const clang::Expr* right = binary.getRHS();
  if (binary.isAssignmentOp()) return {{{right}, {left}}};
  if (binary.isCommaOp()) return {{{left, Role::discarded}, {right, Role::result}}};
  if (binary.isLogicalOp()) return {{{left}, {right, Role::lazy}}};
  return {{{left}, {right}}, binary.isShiftOp() || binary.isPtrMemOp()};
}

void add_elements(Operands& operands, llvm::ArrayRef<const clang::Expr*> elements) {
  for (const clang::Expr* element : elements) {
    const auto* inner = dyn_cast<clang::InitListExpr>(element);
    if (inner != nullptr && !inner->isExplicit()) {
      add_elements(operands, aggregate_elements(inner));  // Its braces are elided.
    } else {
      operands.list.push_back({element, Role::element});
    }
  }
}

}  // namespace

Operands operands_of(const clang::Expr* expr) {
  Operands operands;
  if (isa<clang::UserDefinedLiteral, clang::StmtExpr, clang::CXXDefaultInitExpr,
          clang::PredefinedExpr, clang::SubstNonTypeTemplateParmExpr>(expr)) {
    return operands;
  }
  if (const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(expr)) {
    return operands_of_operator(*call);
  }
  if (const auto* call = dyn_cast<clang::CallExpr>(expr)) return operands_of_call(*call);
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(expr))
    return operands_of_binary(*binary);
  if (const auto* construct = dyn_cast<clang::CXXConstructExpr>(expr)) {
    add_arguments(operands, {construct->getArgs(), construct->getNumArgs()},
                  construct->getConstructor());
    operands.is_sequenced = construct->isListInitialization();
  } else if (const auto* rewritten = dyn_cast<clang::CXXRewrittenBinaryOperator>(expr)) {
    const auto form = rewritten->getDecomposedForm();
    operands = {{{form.LHS, Role::argument, 0}, {form.RHS, Role::argument, 1}}, false};
    if (rewritten->isReversed()) std::ranges::reverse(operands.list);
  } else if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expr)) {
    operands.list = {{choice->getCond()},
                     {choice->getTrueExpr(), Role::lazy},
                     {choice->getFalseExpr(), Role::lazy}};
  } else if (const auto* elvis = dyn_cast<clang::BinaryConditionalOperator>(expr)) {
    operands.list = {{elvis->getCommon()}, {elvis->getFalseExpr(), Role::lazy}};
  } else if (const auto elements = aggregate_elements(expr); !elements.empty()) {
    add_elements(operands, elements);
  } else if (const auto* lambda = dyn_cast<clang::LambdaExpr>(expr)) {
    for (const auto& [capture, value] : llvm::zip(lambda->captures(), lambda->capture_inits())) {
      if (lambda->isInitCapture(&capture)) operands.list.push_back({value, Role::element});
    }
  } else if (const auto* creation = dyn_cast<clang::CXXNewExpr>(expr)) {
    if (creation->getArraySize()) operands.list.push_back({*creation->getArraySize()});
    for (const clang::Expr* place : creation->placement_arguments())
      operands.list.push_back({place});
    if (creation->hasInitializer())
      operands.list.push_back({creation->getInitializer(), Role::result});
  } else {
    const auto* cast = dyn_cast<clang::CastExpr>(expr);
    const auto children = evaluated_children(expr);
    Role role = children.size() == 1 ? Role::result : Role::ordinary;
    if (cast != nullptr && cast->getCastKind() == clang::CK_ToVoid) role = Role::discarded;
    for (const clang::Stmt* child : children) {
      if (const auto* operand = dyn_cast<clang::Expr>(child))
        operands.list.push_back({operand, role});
    }
  }
  return operands;
}

const clang::Expr* without_pure_conversions(const clang::Expr* expr) {
  for (;;) {
    const auto* cast = dyn_cast<clang::ImplicitCastExpr>(expr);
    if (cast != nullptr && cast->getCastKind() != clang::CK_LValueToRValue &&
        cast->getCastKind() != clang::CK_UserDefinedConversion &&
        cast->getCastKind() != clang::CK_ConstructorConversion &&
        !(cast->getCastKind() == clang::CK_NoOp &&
          cast->getValueKind() != cast->getSubExpr()->getValueKind())) {
      expr = cast->getSubExpr();
    } else if (const auto* parentheses = dyn_cast<clang::ParenExpr>(expr);
               parentheses != nullptr && !is_comma(parentheses->getSubExpr())) {
      expr = parentheses->getSubExpr();
    } else {
      return expr;
    }
  }
}

const clang::Expr* without_cleanups(const clang::Expr* expr) {
  const auto* full = dyn_cast<clang::FullExpr>(expr);
  return full == nullptr ? expr : full->getSubExpr();
}

bool is_stable(const clang::Expr* expr, const clang::ASTContext& context) {
  expr = without_pure_conversions(expr);
  if (isa<clang::DeclRefExpr, clang::CXXThisExpr, clang::StringLiteral, clang::PredefinedExpr>(
          expr)) {
    return true;
  }
  if (const auto* member = dyn_cast<clang::MemberExpr>(expr)) {
    return is_stable(member->getBase(), context);
  }
  if (const auto* call = dyn_cast<clang::CallExpr>(expr)) {
    const clang::FunctionDecl* callee = call->getDirectCallee();
    if (callee != nullptr && callee->isInStdNamespace() && callee->getIdentifier() != nullptr &&
        call->getNumArgs() == 1 &&
        (callee->getName() == "move" || callee->getName() == "forward")) {
      return is_stable(call->getArg(0), context);
    }
  }
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr)) {
    if (unary->getOpcode() == clang::UO_AddrOf || unary->getOpcode() == clang::UO_Deref) {
      return is_stable(unary->getSubExpr(), context);
    }
  }
  if (const auto* cast = dyn_cast<clang::CastExpr>(expr)) {
    if (cast->isGLValue()) return is_stable(cast->getSubExpr(), context);
  }
  if (!expr->isPRValue() || !expr->getType()->isScalarType()) return false;
  return !expr->HasSideEffects(context) && expr->isCXX11ConstantExpr(context);
}

bool is_unobservable(clang::QualType type) { return has_only(type, is_unobservable); }

bool moves_unobserved(clang::QualType type) {
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record != nullptr && is_in_standard_library(record) && record->getIdentifier() != nullptr &&
      llvm::is_contained(pointer_owners, record->getName())) {
    return !type.isConstQualified();
  }
  return has_only(type, moves_unobserved);
}

bool is_built_in_place(const clang::Expr* expr) {
  const clang::CXXRecordDecl* record = expr->getType()->getAsCXXRecordDecl();
  return expr->isPRValue() && record != nullptr && !record->canPassInRegisters();
}

const clang::FunctionDecl* callee_of(const clang::Expr* expr) {
  if (const auto* construct = dyn_cast<clang::CXXConstructExpr>(expr)) {
    return construct->getConstructor();
  }
  const auto* call = dyn_cast<clang::CallExpr>(expr);
  return call == nullptr ? nullptr : call->getDirectCallee();
}

bool is_in_standard_library(const clang::Decl* decl) {
  for (const clang::DeclContext* scope = decl->getDeclContext(); scope != nullptr;
       scope = scope->getParent()) {
    if (scope->isStdNamespace()) return true;
  }
  return false;
}

llvm::ArrayRef<const clang::Expr*> aggregate_elements(const clang::Expr* expr) {
  if (const auto* list = dyn_cast<clang::CXXParenListInitExpr>(expr)) return list->getInitExprs();
  const auto* list = dyn_cast<clang::InitListExpr>(expr);
  if (list == nullptr || list->isTransparent()) return {};
  return list->inits();
}

}  // namespace galpi::tool
