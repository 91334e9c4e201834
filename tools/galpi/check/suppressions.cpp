#include "check/suppressions.hpp"

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <llvm/Support/Regex.h>

namespace galpi::tool::check {

using namespace clang;

Suppressions::Lines Suppressions::read(FileID file) const {
  const llvm::Regex directive(R"(galpi-check: *ignore *(\(([^)]*)\))?)");
  const SourceManager& sources = context_.getSourceManager();
  Lexer lexer(file, sources.getBufferOrFake(file), sources, context_.getLangOpts());
  lexer.SetCommentRetentionState(true);
  Lines suppressions;
  SmallVector<StringRef> waiting;  // From comments on lines of their own, for the next code.
  unsigned code_line = 0;
  Token token;
  for (lexer.LexFromRawLexer(token); token.isNot(tok::eof); lexer.LexFromRawLexer(token)) {
    const unsigned line = sources.getSpellingLineNumber(token.getLocation());
    SmallVector<StringRef> groups;
    if (token.isNot(tok::comment)) {
      code_line = line;
    } else if (directive.match({sources.getCharacterData(token.getLocation()), token.getLength()},
                               &groups)) {
      groups[2].split(waiting, ',');
    }
    if (code_line != line) continue;
    for (const StringRef rule : waiting) suppressions.emplace(line, rule.trim());
    waiting.clear();
  }
  return suppressions;
}

bool Suppressions::covers(SourceLocation where, Rule rule) {
  const SourceManager& sources = context_.getSourceManager();
  const auto [entry, is_new] = files_.try_emplace(sources.getFileID(where));
  if (is_new) entry->second = read(entry->first);
  const unsigned line = sources.getSpellingLineNumber(where);
  return entry->second.contains({line, ""}) || entry->second.contains({line, rule_name(rule)});
}

}  // namespace galpi::tool::check
