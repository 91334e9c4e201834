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
class LangOptions;
class Preprocessor;
}  // namespace clang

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

struct CounterUse {
  unsigned offset = 0;  ///< Of the macro call that led to it.
  unsigned value = 0;
};

/// From the `#` of the first arm that is not taken to the `#` that ends the last.
struct SkippedText {
  unsigned begin = 0;
  unsigned last_directive = 0;
};

/// What the preprocessor did with one file.
struct Reading {
  std::vector<clang::Token> tokens;
  std::vector<CounterUse> counters;
  std::vector<SkippedText> skipped;
  std::vector<unsigned> setting_pragmas;  ///< Offsets.
  std::vector<bool> packed;               ///< For each token.
};

/// A file as the parser saw it: its tokens after macro expansion, and what lies between.
class Tokens {
 public:
  /// TokenRecorder supplies `reading`.
  Tokens(clang::Preprocessor& preprocessor, clang::FileID file, const Reading& reading);

  [[nodiscard]] clang::FileID file() const { return file_; }
  [[nodiscard]] unsigned size() const { return static_cast<unsigned>(tokens_.size()); }
  [[nodiscard]] llvm::StringRef source() const { return source_; }
  [[nodiscard]] std::optional<unsigned> find(clang::SourceLocation location) const;
  [[nodiscard]] clang::SourceLocation location(unsigned index) const;
  [[nodiscard]] bool is(unsigned index, clang::tok::TokenKind kind) const;
  /// Empty unless the token is an identifier.
  [[nodiscard]] llvm::StringRef identifier(unsigned index) const;
  /// Whether it is an identifier or a keyword.
  [[nodiscard]] bool is_word(unsigned index) const;
  /// Whether the token follows `.`, `->` or `::`.
  [[nodiscard]] bool is_qualified(unsigned index) const;
  /// Whether it is `co_await`, `co_yield` or `co_return`, and no part of an operator's name.
  [[nodiscard]] bool is_coroutine_keyword(unsigned index) const;
  [[nodiscard]] std::string spelling(unsigned index) const;
  [[nodiscard]] unsigned line(unsigned index) const;
  [[nodiscard]] llvm::StringRef file_name(unsigned index) const;
  [[nodiscard]] const clang::LangOptions& language() const;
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

  /// The uses of `__COUNTER__` in that text.
  [[nodiscard]] llvm::ArrayRef<CounterUse> counters_in(Span span) const;
  /// Whether a place in the file is in an arm of an `#if` that was not taken.
  [[nodiscard]] bool is_skipped(std::size_t offset) const;

  /// Whether a pragma in that text sets how structs are laid out or floating point is computed.
  [[nodiscard]] bool has_setting_pragma(Span span) const;
  /// Whether a `#pragma pack` is in force.
  [[nodiscard]] bool is_packed(unsigned index) const;

  /// Whether the token is a macro's name, which that macro gave and so was not expanded.
  [[nodiscard]] bool would_expand_again(unsigned index) const;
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
  std::vector<CounterUse> counters_;
  std::vector<SkippedText> skipped_;
  std::vector<unsigned> setting_pragmas_;
  std::vector<bool> packed_;
  std::vector<Entry> tokens_;
  llvm::DenseMap<clang::SourceLocation, unsigned> by_location_;
};

}  // namespace galpi::tool
