#include "lower/syntax.hpp"

#include <algorithm>

namespace galpi::tool {
namespace {

using llvm::dyn_cast;
using llvm::isa;
namespace tok = clang::tok;

bool is_arrow_call(const clang::Expr* expr) {
  const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(expr);
  return call != nullptr && call->getOperator() == clang::OO_Arrow;
}

}  // namespace

std::optional<Span> Syntax::brackets(const clang::Expr* expr) const {
  clang::SourceRange range;
  if (const auto* construct = dyn_cast<clang::CXXConstructExpr>(expr)) {
    if (!isa<clang::CXXTemporaryObjectExpr>(expr)) range = construct->getParenOrBraceRange();
  } else if (const auto* list = dyn_cast<clang::InitListExpr>(expr)) {
    range = {list->getLBraceLoc(), list->getRBraceLoc()};
  } else if (isa<clang::CXXParenListInitExpr>(expr)) {
    const auto last = tokens_->find(expr->getEndLoc());
    if (last && tokens_->is(*last, tok::r_paren)) return Span{tokens_->partner(*last), *last};
  }
  const auto first = tokens_->find(range.getBegin());
  const auto last = tokens_->find(range.getEnd());
  // The range of a constructor that a cast calls is that of the cast.
  if (!first || !last ||
      !(tokens_->is(*first, tok::l_paren) || tokens_->is(*first, tok::l_brace)) ||
      tokens_->partner(*first) != *last) {
    return std::nullopt;
  }
  return Span{*first, *last};
}

const clang::Expr* Syntax::unwrap(const clang::Expr* expr) const {
  if (const auto* cast = dyn_cast<clang::ImplicitCastExpr>(expr)) return cast->getSubExpr();
  if (const auto* full = dyn_cast<clang::FullExpr>(expr)) return full->getSubExpr();
  if (const auto* bound = dyn_cast<clang::CXXBindTemporaryExpr>(expr)) return bound->getSubExpr();
  if (isa<clang::MaterializeTemporaryExpr, clang::CXXStdInitializerListExpr,
          clang::ArrayInitLoopExpr>(expr)) {
    return llvm::cast<clang::Expr>(evaluated_children(expr).front());
  }
  if (const auto* list = dyn_cast<clang::InitListExpr>(expr)) {
    return list->isGLValue() ? list->getInit(0) : nullptr;
  }
  if (const auto* construct = dyn_cast<clang::CXXConstructExpr>(expr)) {
    if (isa<clang::CXXTemporaryObjectExpr>(expr) || brackets(expr) ||
        construct->getNumArgs() == 0 || construct->getArg(0)->isDefaultArgument()) {
      return nullptr;
    }
    return construct->getArg(0);
  }
  if (const auto* call = dyn_cast<clang::CXXMemberCallExpr>(expr)) {
    const auto* member = dyn_cast<clang::MemberExpr>(call->getCallee());
    if (member != nullptr && isa<clang::CXXConversionDecl>(member->getMemberDecl())) {
      const auto name = tokens_->find(member->getMemberLoc());
      if (!name || !tokens_->is(*name, tok::kw_operator)) return member->getBase();
    }
  }
  return nullptr;
}

const clang::Expr* Syntax::written(const clang::Expr* expr) const {
  while (const clang::Expr* inner = unwrap(expr)) expr = inner;
  return expr;
}

bool Syntax::is_written(const clang::Expr* expr) const {
  expr = written(expr);
  if (isa<clang::CXXDefaultArgExpr, clang::CXXDefaultInitExpr, clang::ImplicitValueInitExpr>(
          expr)) {
    return false;
  }
  if (const auto* self = dyn_cast<clang::CXXThisExpr>(expr)) return !self->isImplicit();
  if (isa<clang::CXXTemporaryObjectExpr>(expr)) return true;
  return !isa<clang::CXXConstructExpr, clang::InitListExpr>(expr) || brackets(expr);
}

bool Syntax::is_bracketed(const clang::Expr* expr) const { return brackets(expr).has_value(); }

Span Syntax::own_span(const clang::Expr* expr) const {
  expr = written(expr);
  if (const auto own = brackets(expr)) return *own;
  if (is_arrow_call(expr)) return span(llvm::cast<clang::CallExpr>(expr)->getArg(0));
  return span_of(*tokens_, expr->getSourceRange());
}

Span Syntax::span(const clang::Expr* expr) const {
  Span whole = own_span(expr);
  for (const Survey::Fold& fold : survey_->folds) {
    if (llvm::is_contained(entered, fold.whole)) continue;
    if (fold.whole.contains(whole.first)) whole.first = fold.whole.first;
    if (fold.whole.contains(whole.last)) whole.last = fold.whole.last;
  }
  return whole;
}

const Survey::Fold* Syntax::fold_of(const clang::Expr* expr) const {
  if (survey_->folds.empty() || !is_written(expr)) return nullptr;
  const Span own = own_span(expr);
  const auto found = llvm::find_if(survey_->folds, [&](const Survey::Fold& fold) {
    return fold.whole.contains(own) && !llvm::is_contained(entered, fold.whole);
  });
  return found == survey_->folds.end() ? nullptr : &*found;
}

const Survey::Fold* Syntax::fold_with_operator(const clang::Expr* expr) const {
  clang::SourceLocation place;
  if (const auto* builtin = dyn_cast<clang::BinaryOperator>(expr))
    place = builtin->getOperatorLoc();
  if (const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(expr)) place = call->getOperatorLoc();
  const auto found = llvm::find_if(survey_->folds, [&](const Survey::Fold& fold) {
    return tokens_->location(fold.ellipsis) == place;
  });
  return found == survey_->folds.end() ? nullptr : &*found;
}

std::optional<Span> Syntax::expansion_of(const clang::Expr* expr) const {
  if (survey_->pack_expansions.empty() || !is_written(expr)) return std::nullopt;
  const Span own = own_span(expr);
  for (const Span expansion : survey_->pack_expansions) {
    if (expansion.contains(own) && !llvm::is_contained(entered, expansion)) return expansion;
  }
  return std::nullopt;
}

}  // namespace galpi::tool
