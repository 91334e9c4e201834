#include "lower/tokens.hpp"

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <clang/Lex/Preprocessor.h>

#include <algorithm>

namespace galpi::tool {
namespace {

namespace tok = clang::tok;

int nesting(const clang::Token& token) {
  if (token.isOneOf(tok::l_paren, tok::l_brace, tok::l_square)) return 1;
  return token.isOneOf(tok::r_paren, tok::r_brace, tok::r_square) ? -1 : 0;
}

}  // namespace

Tokens::Tokens(clang::Preprocessor& preprocessor, clang::FileID file, const Reading& reading)
    : preprocessor_(&preprocessor),
      file_(file),
      source_(preprocessor.getSourceManager().getBufferData(file)),
      counters_(reading.counters),
      skipped_(reading.skipped),
      setting_pragmas_(reading.setting_pragmas),
      packed_(reading.packed) {
  const clang::SourceManager& sources = preprocessor.getSourceManager();
  tokens_.reserve(reading.tokens.size());
  for (const clang::Token& token : reading.tokens) tokens_.push_back({.token = token, .call = {}});
  for (unsigned i = 0; i < size(); ++i) {
    Entry& entry = tokens_[i];
    const clang::SourceLocation place = entry.token.getLocation();
    by_location_[place] = i;
    const clang::CharSourceRange range = sources.getExpansionRange(place);
    entry.begin = sources.getFileOffset(range.getBegin());
    entry.end = sources.getFileOffset(range.getEnd()) +
                (place.isFileID() ? entry.token.getLength()
                                  : clang::Lexer::MeasureTokenLength(range.getEnd(), sources,
                                                                     preprocessor_->getLangOpts()));
  }
  for (unsigned first = 0; first < size();) {
    unsigned last = first;
    unsigned end = tokens_[first].end;
    while (last + 1 < size() && tokens_[last + 1].begin < end) {
      end = std::max(end, tokens_[++last].end);
    }
    for (unsigned i = first; i <= last; ++i) {
      tokens_[i].begin = tokens_[first].begin;
      tokens_[i].end = end;
      tokens_[i].call = {first, last};
    }
    first = last + 1;
  }
}

std::optional<unsigned> Tokens::find(clang::SourceLocation location) const {
  if (location.isInvalid()) return std::nullopt;
  const auto exact = [&](clang::SourceLocation place) -> std::optional<unsigned> {
    const auto found = by_location_.find(place);
    return found == by_location_.end() ? std::nullopt : std::optional(found->second);
  };
  if (const auto index = exact(location)) return index;
  // The parser splits a `>>` that closes two template argument lists.
  if (location.isMacroID()) {
    const auto whole = preprocessor_->getSourceManager().getImmediateExpansionRange(location);
    if (!whole.isTokenRange()) return find(whole.getBegin());
  }
  // In a template, a literal such as `1s` also has a place at its suffix.
  const clang::SourceManager& sources = preprocessor_->getSourceManager();
  const unsigned offset = sources.getFileOffset(location);
  for (unsigned back = 1; back <= offset; ++back) {
    const auto index = exact(location.getLocWithOffset(-static_cast<int>(back)));
    if (index) return back < tokens_[*index].token.getLength() ? index : std::nullopt;
    if (sources.getFileID(sources.getExpansionLoc(location)) != file_) break;
  }
  return std::nullopt;
}

clang::SourceLocation Tokens::location(unsigned index) const {
  return tokens_[index].token.getLocation();
}

bool Tokens::is(unsigned index, tok::TokenKind kind) const {
  return index < size() && tokens_[index].token.is(kind);
}

llvm::StringRef Tokens::identifier(unsigned index) const {
  return is(index, tok::identifier) ? tokens_[index].token.getIdentifierInfo()->getName() : "";
}

bool Tokens::is_qualified(unsigned index) const {
  return index > 0 && tokens_[index - 1].token.isOneOf(tok::period, tok::arrow, tok::coloncolon);
}

bool Tokens::is_coroutine_keyword(unsigned index) const {
  return tokens_[index].token.isOneOf(tok::kw_co_await, tok::kw_co_yield, tok::kw_co_return) &&
         !is(index - 1, tok::kw_operator);
}

std::string Tokens::spelling(unsigned index) const {
  return preprocessor_->getSpelling(tokens_[index].token);
}

unsigned Tokens::line(unsigned index) const {
  const clang::SourceManager& sources = preprocessor_->getSourceManager();
  return sources.getPresumedLineNumber(sources.getExpansionLoc(location(index)));
}

unsigned Tokens::partner(unsigned index) const {
  int depth = nesting(tokens_[index].token);
  const bool forward = depth > 0;
  while (depth != 0 && (forward ? index + 1 < size() : index > 0)) {
    depth += nesting(tokens_[forward ? ++index : --index].token);
  }
  return index;
}

unsigned Tokens::next(unsigned index, tok::TokenKind kind) const {
  for (; index + 1 < size() && !is(index, kind); ++index) {
    if (nesting(tokens_[index].token) > 0) index = partner(index);
  }
  return std::min(index, size() - 1);
}

std::optional<Span> Tokens::macro_call(unsigned index) const {
  return location(index).isMacroID() ? std::optional(tokens_[index].call) : std::nullopt;
}

llvm::StringRef Tokens::text(Span span) const {
  return source_.slice(tokens_[span.first].begin, tokens_[span.last].end);
}

llvm::StringRef Tokens::gap_before(unsigned index) const {
  if (index == size()) return source_.substr(index == 0 ? 0 : tokens_.back().end);
  if (tokens_[index].call.first != index) return " ";
  return source_.slice(index == 0 ? 0 : tokens_[index - 1].end, tokens_[index].begin);
}

bool Tokens::is_word(unsigned index) const {
  return tokens_[index].token.getIdentifierInfo() != nullptr;
}

llvm::StringRef Tokens::file_name(unsigned index) const {
  const clang::SourceManager& sources = preprocessor_->getSourceManager();
  return sources.getPresumedLoc(sources.getExpansionLoc(location(index))).getFilename();
}

const clang::LangOptions& Tokens::language() const { return preprocessor_->getLangOpts(); }

llvm::ArrayRef<CounterUse> Tokens::counters_in(Span span) const {
  return llvm::ArrayRef(counters_)
      .drop_while([&](const CounterUse& use) { return use.offset < tokens_[span.first].begin; })
      .take_while([&](const CounterUse& use) { return use.offset < tokens_[span.last].end; });
}

bool Tokens::is_skipped(std::size_t offset) const {
  return llvm::any_of(skipped_, [&](const SkippedText& text) {
    return text.begin < offset && offset <= text.last_directive;
  });
}

bool Tokens::would_expand_again(unsigned index) const {
  const clang::Token& token = tokens_[index].token;
  if (!token.isExpandDisabled()) return false;
  const clang::MacroInfo* macro =
      preprocessor_->getMacroDefinitionAtLoc(token.getIdentifierInfo(), location(index))
          .getMacroInfo();
  // `#define stdout stdout` does no harm.
  return macro != nullptr && (macro->isFunctionLike() || macro->getNumTokens() > 1);
}

bool Tokens::has_setting_pragma(Span span) const {
  return llvm::any_of(setting_pragmas_, [&](unsigned offset) {
    return tokens_[span.first].begin < offset && offset < tokens_[span.last].end;
  });
}

bool Tokens::is_packed(unsigned index) const { return packed_[index]; }

bool Tokens::is_macro(llvm::StringRef name) const {
  return preprocessor_->getIdentifierInfo(name)->hadMacroDefinition();
}

}  // namespace galpi::tool
