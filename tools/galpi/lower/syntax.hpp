#pragma once

#include <clang/AST/ExprCXX.h>

#include <optional>
#include <vector>

#include "lower/survey.hpp"

namespace galpi::tool {

/// Where expressions are in the source, which Clang's own ranges do not always say.
class Syntax {
 public:
  Syntax(const Tokens& tokens, const Survey& survey) : tokens_(&tokens), survey_(&survey) {}

  /// The operand of a node that has no tokens of its own, such as an implicit conversion.
  [[nodiscard]] const clang::Expr* unwrap(const clang::Expr* expr) const;
  /// The outermost node that has tokens of its own.
  [[nodiscard]] const clang::Expr* written(const clang::Expr* expr) const;
  /// False for a default argument, an omitted element or a default construction.
  [[nodiscard]] bool is_written(const clang::Expr* expr) const;
  /// Whether the node's own tokens are just `(...)` or `{...}`, which need a type before them.
  [[nodiscard]] bool is_bracketed(const clang::Expr* expr) const;
  /// A fold or a pack expansion that has not been entered counts as a whole.
  [[nodiscard]] Span span(const clang::Expr* expr) const;

  /// The fold of which the expression is the whole result.
  [[nodiscard]] const Survey::Fold* fold_of(const clang::Expr* expr) const;
  /// Whether the expression is one of the operators that a fold stands for.
  [[nodiscard]] const Survey::Fold* fold_with_operator(const clang::Expr* expr) const;
  /// The pack expansion of which the expression is an element.
  [[nodiscard]] std::optional<Span> expansion_of(const clang::Expr* expr) const;

  /// The folds and expansions whose elements are being lowered one by one.
  std::vector<Span> entered;

 private:
  [[nodiscard]] std::optional<Span> brackets(const clang::Expr* expr) const;
  [[nodiscard]] Span own_span(const clang::Expr* expr) const;

  const Tokens* tokens_;
  const Survey* survey_;
};

}  // namespace galpi::tool
