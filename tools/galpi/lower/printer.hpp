#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lower/workspace.hpp"

namespace galpi::tool {

/// Copies a coroutine's source into its state machine, changing only what has to change.
class Printer {
 public:
  /// Refuses a coroutine whose preprocessor directives cannot be carried over.
  explicit Printer(Workspace& work);

  /// Marked text for the tokens, with `replacements` in the place of theirs.
  std::string print(Span span, std::vector<Edit> replacements = {});
  /// The same for a declaration that moves to the prelude.
  std::string print_hoisted(Span span);
  /// A closure mark for a lambda expression. `is_held` says that the temporaries in its captures
  /// are in the frame.
  std::string print_lambda(const clang::LambdaExpr& lambda, std::vector<Edit> replacements,
                           bool is_held);

  /// What lies before a statement's first token: comments, and the blank line, if any.
  std::string gap(unsigned token, bool keep_pragmas = true);
  /// The comments inside the span that nothing has printed.
  std::string lost_comments(Span span);

  /// While it is set, the names of packs stand for this element.
  std::optional<unsigned> pack_element;
  /// The constants that became static, which no lambda can capture any more.
  llvm::DenseSet<clang::SourceLocation> made_static;

 private:
  struct Piece {
    Edit edit;
    bool is_optional = false;  ///< The source's own text will do in the resume function.
  };

  std::optional<Piece> piece_at(unsigned token, Span within);
  std::optional<Piece> variable_at(unsigned token);
  std::optional<Piece> decltype_at(unsigned token);
  std::optional<Piece> pack_element_at(unsigned token);
  [[nodiscard]] std::optional<ObjectId> object_at(unsigned token) const;
  std::vector<Edit> keep_macros(Span span, const std::vector<Piece>& pieces);
  std::string splice(Span span, llvm::ArrayRef<Edit> edits);

  Workspace* work_;
  llvm::DenseSet<unsigned> printed_gaps_;
  llvm::StringMap<clang::TemplateArgument> template_packs_;
  bool in_lambda_ = false;
  bool in_prelude_ = false;
};

}  // namespace galpi::tool
