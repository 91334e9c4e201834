#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lower/prelude.hpp"
#include "lower/splice.hpp"

namespace galpi::tool {

/// Copies a coroutine's source into its state machine, changing only what has to change.
class Copier {
 public:
  Copier(const Source& source, Names& names, const ObjectTable& objects, Prelude& prelude);

  /// The code of the tokens, with `replacements` in the place of theirs.
  Code copy(Span span, std::vector<CodeEdit> replacements = {});
  /// The same for a declaration that moves to the prelude.
  Code copy_hoisted(Span span);
  /// The same for a lambda expression. `is_held` says that the temporaries in its captures are in
  /// the frame.
  Code copy_lambda(const clang::LambdaExpr& lambda, std::vector<CodeEdit> replacements,
                   bool is_held);

  /// What lies before a statement's first token: comments, pragmas and the blank line, if any.
  std::string gap(unsigned token, bool before_loop = false);
  /// The comments inside the span that nothing has copied.
  std::string lost_comments(Span span);

  /// From now on, the token is copied as `name`.
  void rename(unsigned token, const std::string& name) { renamed_[token] = name; }
  /// A constant has become static, so that no lambda can capture it any more.
  void note_static(clang::SourceLocation variable) { made_static_.insert(variable); }

  /// While it is set, the names of packs stand for this element.
  std::optional<unsigned> pack_element;

 private:
  struct Change {
    CodeEdit edit;
    bool is_optional = false;  ///< The source's own text will do in the resume function.
  };

  std::optional<Change> change_at(unsigned token, Span within);
  std::optional<Change> inner_coroutine_at(unsigned token);
  std::optional<Change> variable_at(unsigned token);
  std::optional<Change> decltype_at(unsigned token);
  std::optional<Change> pack_element_at(unsigned token);
  [[nodiscard]] std::optional<ObjectId> object_at(unsigned token) const;
  std::vector<CodeEdit> keep_macros(Span span, const std::vector<Change>& changes);
  Code apply(Span span, llvm::ArrayRef<CodeEdit> edits);
  /// The code with its objects named as a lambda's inputs, which it lists.
  Code in_closure(const Code& code, Closure& closure);

  const Source* source_;
  Names* names_;
  const ObjectTable* objects_;
  Prelude* prelude_;
  llvm::DenseMap<unsigned, std::string> renamed_;
  llvm::DenseSet<clang::SourceLocation> made_static_;
  llvm::DenseSet<unsigned> copied_gaps_;
  llvm::StringMap<clang::TemplateArgument> template_packs_;
  bool in_lambda_ = false;
  bool in_prelude_ = false;
};

}  // namespace galpi::tool
