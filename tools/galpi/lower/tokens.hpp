#pragma once

#include <clang/Basic/SourceLocation.h>
#include <clang/Lex/Token.h>
#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>
#include <vector>

namespace clang {
class Preprocessor;
}

namespace galpi::tool {

/// A run of tokens, both ends included.
struct Span {
  unsigned first = 0;
  unsigned last = 0;

  [[nodiscard]] bool contains(unsigned index) const { return first <= index && index <= last; }
  [[nodiscard]] bool contains(Span other) const {
    return first <= other.first && other.last <= last;
  }
  bool operator==(const Span&) const = default;
};

/// Text that takes the place of some tokens.
struct Edit {
  Span span;
  std::string text;
};

/// A file as the parser saw it: its tokens after macro expansion, and what lies between.
class Tokens {
 public:
  /// TokenRecorder supplies `tokens`.
  Tokens(clang::Preprocessor& preprocessor, clang::FileID file,
         llvm::ArrayRef<clang::Token> tokens);

  [[nodiscard]] clang::FileID file() const { return file_; }
  [[nodiscard]] unsigned size() const { return static_cast<unsigned>(tokens_.size()); }
  [[nodiscard]] llvm::StringRef source() const { return source_; }
  [[nodiscard]] std::optional<unsigned> find(clang::SourceLocation location) const;
  [[nodiscard]] clang::SourceLocation location(unsigned index) const;
  [[nodiscard]] bool is(unsigned index, clang::tok::TokenKind kind) const;
  /// Empty unless the token is an identifier.
  [[nodiscard]] llvm::StringRef identifier(unsigned index) const;
  /// Whether the token follows `.`, `->` or `::`.
  [[nodiscard]] bool is_qualified(unsigned index) const;
  /// Whether it is `co_await`, `co_yield` or `co_return`, and no part of an operator's name.
  [[nodiscard]] bool is_coroutine_keyword(unsigned index) const;
  [[nodiscard]] std::string spelling(unsigned index) const;
  [[nodiscard]] unsigned line(unsigned index) const;
  /// Where the token, or the macro call that made it, begins in the file.
  [[nodiscard]] unsigned offset(unsigned index) const { return tokens_[index].begin; }

  /// The bracket that matches the one at `index`, which may be an opening or a closing one.
  [[nodiscard]] unsigned partner(unsigned index) const;
  /// The first token of this kind from `index` on, outside any brackets that open on the way.
  [[nodiscard]] unsigned next(unsigned index, clang::tok::TokenKind kind) const;

  /// All the tokens made by the same macro call as this one, or nothing if it is not from a macro.
  [[nodiscard]] std::optional<Span> macro_call(unsigned index) const;
  /// The source text of the tokens, widened to whole macro calls.
  [[nodiscard]] llvm::StringRef text(Span span) const;
  /// The space, comments and directives before a token; size() gives those at the end.
  [[nodiscard]] llvm::StringRef gap_before(unsigned index) const;

  /// The text of the tokens with `edits`, which are in order, applied. A macro call is expanded
  /// only if part of it is edited or outside the span. `gap` gives the text before a token.
  [[nodiscard]] std::string splice(Span span, llvm::ArrayRef<Edit> edits,
                                   llvm::function_ref<std::string(unsigned)> gap) const;

  [[nodiscard]] bool is_macro(llvm::StringRef name) const;

 private:
  struct Entry {
    clang::Token token;
    unsigned begin = 0;
    unsigned end = 0;
    Span call;
  };

  clang::Preprocessor* preprocessor_;
  clang::FileID file_;
  llvm::StringRef source_;
  std::vector<Entry> tokens_;
  llvm::DenseMap<clang::SourceLocation, unsigned> by_location_;
};

}  // namespace galpi::tool
