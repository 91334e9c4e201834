#include "lower/survey.hpp"

#include <clang/AST/RecursiveASTVisitor.h>

#include "lower/refusal.hpp"

namespace galpi::tool {
namespace {

using llvm::dyn_cast;
using llvm::isa;

class Surveyor : public clang::RecursiveASTVisitor<Surveyor> {
 public:
  Surveyor(const Tokens& tokens, const clang::FunctionDecl& function, Survey& survey)
      : tokens_(&tokens), function_(&function), survey_(&survey) {}

  bool VisitNamedDecl(const clang::NamedDecl* decl) {
    if (decl->getIdentifier() != nullptr && decl->getDeclContext()->isFunctionOrMethod()) {
      survey_->local_names.insert(decl->getName());
    }
    if (const auto* variable = dyn_cast<clang::VarDecl>(decl)) {
      survey_->written_variables.try_emplace(variable->getLocation(), variable);
    }
    return true;
  }

  bool VisitDeclRefExpr(const clang::DeclRefExpr* use) {
    const clang::ValueDecl* decl = use->getDecl();
    const auto token = tokens_->find(use->getLocation());
    if (token && isa<clang::VarDecl, clang::BindingDecl>(decl) &&
        decl->getDeclContext()->isFunctionOrMethod() &&
        tokens_->identifier(*token) == decl->getName()) {
      survey_->variable_at[*token] = decl->getLocation();
    }
    return true;
  }

  bool VisitSizeOfPackExpr(const clang::SizeOfPackExpr* size) {
    const auto token = tokens_->find(size->getPackLoc());
    if (token && isa<clang::VarDecl>(size->getPack())) {
      survey_->variable_at[*token] = size->getPack()->getLocation();
    }
    return true;
  }

  bool VisitCXXThisExpr(const clang::CXXThisExpr* self) {
    if (const auto token = tokens_->find(self->getLocation())) survey_->uses_this.insert(*token);
    return true;
  }

  bool VisitLambdaExpr(const clang::LambdaExpr* lambda) {
    const auto first = tokens_->find(lambda->getBeginLoc());
    if (!first) return true;
    if (llvm::any_of(lambda->captures(), [](const auto& each) { return each.capturesThis(); })) {
      survey_->uses_this.insert(*first);
    }
    for (const clang::LambdaCapture& capture : lambda->explicit_captures()) {
      const auto name = tokens_->find(capture.getLocation());
      if (name && !lambda->isInitCapture(&capture)) survey_->named_captures.insert(*name);
    }
    if (lambda->getLambdaClass()->getDeclContext() == function_) survey_->lambdas[*first] = lambda;
    return true;
  }

  bool VisitCXXFoldExpr(const clang::CXXFoldExpr* fold) {
    const auto ellipsis = tokens_->find(fold->getEllipsisLoc());
    if (!ellipsis || !tokens_->find(fold->getLParenLoc())) return true;
    const Span whole = span_of(*tokens_, {fold->getLParenLoc(), fold->getRParenLoc()});
    if (llvm::any_of(survey_->folds, [&](const auto& seen) { return seen.whole == whole; })) {
      return true;
    }
    const Span pattern = fold->isLeftFold() ? Span{*ellipsis + 2, whole.last - 1}
                                            : Span{whole.first + 1, *ellipsis - 2};
    survey_->folds.push_back({.whole = whole, .pattern = pattern, .ellipsis = *ellipsis});
    return true;
  }

  bool VisitPackExpansionExpr(const clang::PackExpansionExpr* expansion) {
    survey_->pack_expansions.push_back(span_of(*tokens_, expansion->getSourceRange()));
    return true;
  }

 private:
  const Tokens* tokens_;
  const clang::FunctionDecl* function_;
  Survey* survey_;
};

// Whether the value of `child`, an lvalue, is only read or written by `parent`, or else has the
// same fate as the parent's own.
enum class Use { harmless, passed_on, other };

Use use_of(const clang::Stmt* parent, const clang::Stmt* child) {
  if (const auto* cast = dyn_cast<clang::CastExpr>(parent)) {
    const clang::CastKind kind = cast->getCastKind();
    if (kind == clang::CK_LValueToRValue || kind == clang::CK_ToVoid) return Use::harmless;
    return kind == clang::CK_NoOp || kind == clang::CK_ArrayToPointerDecay ? Use::passed_on
                                                                           : Use::other;
  }
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(parent)) {
    if (binary->isCommaOp()) return child == binary->getLHS() ? Use::harmless : Use::passed_on;
    return binary->isAssignmentOp() && child == binary->getLHS() ? Use::passed_on : Use::other;
  }
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(parent)) {
    if (unary->isPostfix()) return Use::harmless;
    return unary->isPrefix() ? Use::passed_on : Use::other;
  }
  if (const auto* member = dyn_cast<clang::MemberExpr>(parent)) {
    return isa<clang::FieldDecl>(member->getMemberDecl()) ? Use::passed_on : Use::other;
  }
  if (isa<clang::ParenExpr, clang::ArraySubscriptExpr, clang::FullExpr>(parent)) {
    return Use::passed_on;
  }
  // A statement discards its expression, unless that initialises a variable.
  return isa<clang::Expr, clang::DeclStmt>(parent) ? Use::other : Use::harmless;
}

class InstanceWalk {
 public:
  InstanceWalk(const Tokens& tokens, bool is_generic, Survey& survey)
      : tokens_(&tokens), is_generic_(is_generic), survey_(&survey) {}

  void walk(const clang::Stmt* node, bool harmless, bool may_move) {
    if (const auto* use = dyn_cast<clang::DeclRefExpr>(node); use != nullptr && !harmless) {
      survey_->address_taken.insert(use->getDecl()->getLocation());
    }
    if (may_move) note_move(node);
    note_fixed_edit(node);
    may_move = may_move || isa<clang::CoreturnStmt, clang::CXXThrowExpr>(node);
    for (const clang::Stmt* child : evaluated_children(node)) {
      const Use use = use_of(node, child);
      walk(child, use == Use::harmless || (use == Use::passed_on && harmless), may_move);
    }
  }

 private:
  void note_move(const clang::Stmt* node) {
    const auto* cast = dyn_cast<clang::ImplicitCastExpr>(node);
    if (cast == nullptr || cast->getCastKind() != clang::CK_NoOp || !cast->isXValue() ||
        cast->isPartOfExplicitCast()) {
      return;
    }
    if (const auto* use = dyn_cast<clang::DeclRefExpr>(cast->getSubExpr()->IgnoreParens())) {
      if (const auto token = tokens_->find(use->getLocation())) survey_->moved_from.insert(*token);
    }
  }

  void note_fixed_edit(const clang::Stmt* node) {
    if (const auto* name = dyn_cast<clang::PredefinedExpr>(node)) {
      // __PRETTY_FUNCTION__ is left alone: it is in every assert, and promises no text.
      if (name->getIdentKind() != clang::PredefinedIdentKind::PrettyFunction) {
        edit(name->getLocation(), '"' + name->getFunctionName()->getString().str() + '"');
      }
    } else if (const auto* member = dyn_cast<clang::MemberExpr>(node)) {
      if (is_generic_) note_member(*member);
    } else if (const auto* truth = dyn_cast<clang::CXXBoolLiteralExpr>(node)) {
      note_empty_fold(truth->getLocation(), truth->getValue() ? "true" : "false");
    } else if (isa<clang::CXXScalarValueInitExpr>(node)) {
      note_empty_fold(node->getEndLoc(), "void()");
    }
  }

  void note_member(const clang::MemberExpr& member) {
    const auto name = tokens_->find(member.getMemberLoc());
    const auto first = tokens_->find(member.getBeginLoc());
    if (!name || !first) return;
    // Inside a lambda, GCC loses an implicit `this` from the type of a slot.
    const bool needs_this =
        member.isImplicitAccess() && isa<clang::CXXMethodDecl>(member.getMemberDecl());
    if (member.isImplicitAccess() && !needs_this) return;
    // Whatever is reached through the frame becomes type-dependent.
    const bool needs_template = member.hasExplicitTemplateArgs() && !member.hasTemplateKeyword();
    const std::string keyword = needs_template ? "template " : "";
    if (needs_template) edit(member.getMemberLoc(), keyword + tokens_->spelling(*name));
    if (needs_this) {
      edit(member.getBeginLoc(),
           "this->" + (*first == *name ? keyword : "") + tokens_->spelling(*first));
    }
  }

  void note_empty_fold(clang::SourceLocation place, const std::string& value) {
    for (const Survey::Fold& fold : survey_->folds) {
      if (tokens_->location(fold.ellipsis) != place) continue;
      for (unsigned i = fold.pattern.first; i <= fold.pattern.last; ++i) {
        if (tokens_->is_coroutine_keyword(i)) {
          survey_->fixed_edits[fold.whole.first] = {fold.whole, value};
        }
      }
    }
  }

  void edit(clang::SourceLocation place, std::string text) {
    if (const auto token = tokens_->find(place)) {
      survey_->fixed_edits[*token] = {{*token, *token}, std::move(text)};
    }
  }

  const Tokens* tokens_;
  bool is_generic_;
  Survey* survey_;
};

}  // namespace

Survey::Survey(const Tokens& tokens, const clang::FunctionDecl& written,
               const clang::FunctionDecl& instance)
    : body(span_of(tokens, user_body(written)->getSourceRange())) {
  for (const clang::ParmVarDecl* parameter : written.parameters()) {
    local_names.insert(parameter->getName());
    written_variables[parameter->getLocation()] = parameter;
  }
  // The template has the branches that this instantiation discards, and the unexpanded packs.
  Surveyor(tokens, written, *this).TraverseStmt(const_cast<clang::Stmt*>(user_body(written)));
  if (&written != &instance) {
    Surveyor(tokens, instance, *this).TraverseStmt(const_cast<clang::Stmt*>(user_body(instance)));
  }
  InstanceWalk(tokens, &written != &instance, *this).walk(user_body(instance), true, false);
}

const clang::Stmt* user_body(const clang::FunctionDecl& coroutine) {
  const clang::CompoundStmt* body =
      llvm::cast<clang::CoroutineBodyStmt>(coroutine.getBody())->getBody();
  // Clang wraps a function-try-block in braces that are not in the source.
  if (body->size() == 1 && isa<clang::CXXTryStmt>(body->body_front()) &&
      (body->getLBracLoc().isInvalid() ||
       body->getLBracLoc() == body->body_front()->getBeginLoc())) {
    return body->body_front();
  }
  return body;
}

Span span_of(const Tokens& tokens, clang::SourceRange range) {
  const auto first = tokens.find(range.getBegin());
  const auto last = tokens.find(range.getEnd());
  if (!first || !last) refuse(range.getBegin(), "part of it is written in another file");
  return {std::min(*first, *last), std::max(*first, *last)};
}

llvm::SmallVector<const clang::Stmt*, 4> evaluated_children(const clang::Stmt* node) {
  llvm::SmallVector<const clang::Stmt*, 4> children;
  if (const auto* suspension = dyn_cast<clang::CoroutineSuspendExpr>(node)) {
    children = {suspension->getCommonExpr()};
  } else if (const auto* exit = dyn_cast<clang::CoreturnStmt>(node)) {
    const clang::Expr* operand = exit->getOperand();
    if (operand != nullptr && operand->getType()->isVoidType() &&
        !isa<clang::InitListExpr>(operand)) {
      children.push_back(operand);
    }
    children.push_back(exit->getPromiseCall());
  } else if (const auto* lambda = dyn_cast<clang::LambdaExpr>(node)) {
    children.append(lambda->capture_init_begin(), lambda->capture_init_end());
  } else if (const auto* argument = dyn_cast<clang::CXXDefaultArgExpr>(node)) {
    children = {argument->getExpr()};
  } else if (const auto* copy = dyn_cast<clang::ArrayInitLoopExpr>(node)) {
    children = {copy->getCommonExpr()->getSourceExpr()};
  } else if (const auto* type = dyn_cast<clang::CXXTypeidExpr>(node)) {
    if (type->isPotentiallyEvaluated()) children = {type->getExprOperand()};
  } else if (!isa<clang::UnaryExprOrTypeTraitExpr, clang::CXXNoexceptExpr>(node)) {
    children.append(node->child_begin(), node->child_end());
  }
  llvm::erase(children, nullptr);
  return children;
}

}  // namespace galpi::tool
