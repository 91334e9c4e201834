#include "lower/call_names.hpp"

#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringExtras.h>

#include "driver/coroutines.hpp"
#include "lower/operands.hpp"

namespace galpi::tool {
namespace {

using llvm::dyn_cast;
using llvm::isa;
using Text = std::optional<std::string>;

Text spell_list(const TypeNames& types, llvm::ArrayRef<const clang::Expr*> expressions) {
  std::vector<std::string> texts;
  for (const clang::Expr* expr : expressions) {
    if (isa<clang::CXXDefaultArgExpr, clang::CXXDefaultInitExpr, clang::ImplicitValueInitExpr>(
            expr)) {
      break;
    }
    const Text text = spell_foreign(types, expr);
    if (!text) return std::nullopt;
    texts.push_back(*text);
  }
  return llvm::join(texts, ", ");
}

Text spell_made(const TypeNames& types, clang::QualType type,
                llvm::ArrayRef<const clang::Expr*> arguments, bool has_braces) {
  const Text name = types.spell(type.getUnqualifiedType());
  const Text list = spell_list(types, arguments);
  if (!name || !list) return std::nullopt;
  const bool is_one_word = name->find_first_of(" *") >= name->find('<');
  return (is_one_word ? as_simple_type(*name) : "std::type_identity_t<" + *name + ">") +
         (has_braces ? "{" + *list + "}" : "(" + *list + ")");
}

Text spell_global(const TypeNames& types, const clang::NamedDecl& decl) {
  if (decl.getDeclContext()->isFunctionOrMethod() ||
      isa<clang::VarTemplateSpecializationDecl>(decl)) {
    return std::nullopt;
  }
  const Text scope = types.qualifier(decl);
  return scope ? Text(*scope + decl.getNameAsString()) : scope;
}

// The name of a function that is not a member, or is a static one.
std::optional<Code> spell_free_function(const Source& source, const TypeNames& types,
                                        Copier& copier, const clang::CallExpr& call,
                                        const clang::FunctionDecl& callee) {
  const auto* name = dyn_cast<clang::DeclRefExpr>(call.getCallee()->IgnoreParenImpCasts());
  if (name == nullptr) return std::nullopt;
  const Span span = span_of(source.tokens, name->getSourceRange());
  const bool is_written = !isa<clang::CXXOperatorCallExpr>(call);
  if (is_written && !call.usesADL()) return copier.copy(span);
  const clang::NamedDecl* found =
      callee.getPrimaryTemplate() != nullptr
          ? static_cast<const clang::NamedDecl*>(callee.getPrimaryTemplate())
          : &callee;
  const bool is_visible = llvm::any_of(found->redecls(), [&](const clang::Decl* each) {
    return each->getFriendObjectKind() == clang::Decl::FOK_None &&
           source.context.getSourceManager().isBeforeInTranslationUnit(each->getLocation(),
                                                                       body_begin(source.function));
  });
  const Text scope = is_visible ? types.qualifier(callee) : std::nullopt;
  if (!scope) return std::nullopt;
  return (scope->empty() ? "::" : *scope) +
         (is_written ? copier.copy(span) : callee.getNameAsString());
}

std::optional<Code> spell_member(const Source& source, const TypeNames& types, Copier& copier,
                                 const clang::CallExpr& call, const clang::CXXMethodDecl& method,
                                 const Code& object) {
  const auto* member = dyn_cast<clang::MemberExpr>(call.getCallee()->IgnoreParens());
  if (method.isVolatile() || method.isExplicitObjectMemberFunction() ||
      (method.isConst() && method.getRefQualifier() == clang::RQ_RValue) ||
      (member != nullptr && member->hasQualifier()) ||
      (method.getAccess() != clang::AS_public && !method.getParent()->Encloses(&source.function))) {
    return std::nullopt;
  }
  const Text spelled = source.is_generic
                           ? std::nullopt
                           : types.spell(source.context.getRecordType(method.getParent()), true);
  const Code owner = spelled ? *spelled : "std::remove_cvref_t<decltype(" + object + ")>";
  if (member == nullptr || !member->hasExplicitTemplateArgs()) {
    return owner + "::" + method.getNameAsString();
  }
  return owner + "::template " + method.getNameAsString() +
         copier.copy(span_of(source.tokens, {member->getLAngleLoc(), member->getRAngleLoc()}));
}

bool is_overloaded(const clang::CallExpr& call, const clang::FunctionDecl& callee) {
  if (callee.getPrimaryTemplate() != nullptr) return true;
  const clang::Expr* name = call.getCallee()->IgnoreParenImpCasts();
  if (const auto* member = dyn_cast<clang::MemberExpr>(name))
    return member->hadMultipleCandidates();
  if (isa<clang::CXXOperatorCallExpr>(call)) {
    return !callee.getDeclContext()
                ->getRedeclContext()
                ->lookup(callee.getDeclName())
                .isSingleResult();
  }
  return llvm::cast<clang::DeclRefExpr>(name)->hadMultipleCandidates();
}

}  // namespace

Text spell_foreign(const TypeNames& types, const clang::Expr* expr) {
  if (const auto* argument = dyn_cast<clang::CXXDefaultArgExpr>(expr)) expr = argument->getExpr();
  expr = expr->IgnoreImplicit();
  if (const auto* parentheses = dyn_cast<clang::ParenExpr>(expr)) {
    return spell_foreign(types, parentheses->getSubExpr());
  }
  if (const auto* parameter = dyn_cast<clang::SubstNonTypeTemplateParmExpr>(expr)) {
    return spell_foreign(types, parameter->getReplacement());
  }
  if (isa<clang::IntegerLiteral, clang::FloatingLiteral, clang::CharacterLiteral,
          clang::StringLiteral, clang::CXXBoolLiteralExpr, clang::CXXNullPtrLiteralExpr,
          clang::SourceLocExpr>(expr)) {
    std::string text;
    llvm::raw_string_ostream out(text);
    expr->printPretty(out, nullptr, types.policy());
    return text;
  }
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(expr))
    return spell_global(types, *name->getDecl());
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr)) {
    const Text operand =
        unary->isPostfix() ? std::nullopt : spell_foreign(types, unary->getSubExpr());
    if (!operand) return std::nullopt;
    return clang::UnaryOperator::getOpcodeStr(unary->getOpcode()).str() + "(" + *operand + ")";
  }
  if (const auto* cast = dyn_cast<clang::ExplicitCastExpr>(expr)) {
    if (expr->getType()->isRecordType()) return spell_foreign(types, cast->getSubExpr());
    return expr->isPRValue() ? spell_made(types, expr->getType(), {cast->getSubExpr()}, false)
                             : std::nullopt;
  }
  if (const auto* construct = dyn_cast<clang::CXXConstructExpr>(expr)) {
    if (construct->isStdInitListInitialization()) return std::nullopt;
    return spell_made(types, expr->getType(), {construct->getArgs(), construct->getNumArgs()},
                      false);
  }
  if (const auto* list = dyn_cast<clang::InitListExpr>(expr)) {
    if (list->isGLValue()) return spell_foreign(types, list->getInit(0));
    const clang::InitListExpr* written = list->getSyntacticForm();
    const bool is_empty = written != nullptr && written->getNumInits() == 0;
    return spell_made(types, expr->getType(),
                      is_empty ? llvm::ArrayRef<const clang::Expr*>() : aggregate_elements(list),
                      true);
  }
  if (isa<clang::CXXScalarValueInitExpr>(expr))
    return spell_made(types, expr->getType(), {}, false);
  const auto* call = dyn_cast<clang::CallExpr>(expr);
  const clang::FunctionDecl* callee = call == nullptr ? nullptr : call->getDirectCallee();
  if (callee == nullptr || expr->getStmtClass() != clang::Stmt::CallExprClass ||
      callee->getPrimaryTemplate() != nullptr) {
    return std::nullopt;
  }
  const Text name = spell_global(types, *callee);
  const Text arguments = spell_list(types, {call->getArgs(), call->getNumArgs()});
  return name && arguments ? Text(*name + "(" + *arguments + ")") : std::nullopt;
}

std::optional<Code> spell_function_pointer(const Source& source, const TypeNames& types,
                                           Copier& copier, const clang::CallExpr& call,
                                           const Code& object) {
  const clang::FunctionDecl& callee = *call.getDirectCallee();
  if (callee.isVariadic() || callee.isConsteval() || callee.getBuiltinID() != 0)
    return std::nullopt;
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&callee);
  const bool has_object = method != nullptr && !method->isStatic();
  const auto name = has_object ? spell_member(source, types, copier, call, *method, object)
                               : spell_free_function(source, types, copier, call, callee);
  if (!name) return std::nullopt;
  if (!is_overloaded(call, callee)) return "&" + *name;
  const clang::QualType function =
      source.context.getFunctionTypeWithExceptionSpec(callee.getType(), clang::EST_None);
  const Text type = types.spell(has_object ? source.context.getMemberPointerType(
                                                 function, method->getParent()->getTypeForDecl())
                                           : source.context.getPointerType(function));
  if (!type) return std::nullopt;
  return "static_cast<" + *type + ">(&" + *name + ")";
}

}  // namespace galpi::tool
