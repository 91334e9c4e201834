#include "lower/support_code.hpp"

#include <clang/Basic/SourceManager.h>

#include <array>

namespace galpi::tool {
namespace {

using clang::SourceLocation;

// In the order of Support.
constexpr std::array support_texts = {
#include "driver/files.hpp"
#include "support_code.inc"
};

// `opening` is what comes before a file's first token. A header's is inside its include guard.
unsigned end_of_directives(llvm::StringRef opening, bool must_be_outside_if) {
  std::size_t place = start_of_text(opening);
  int depth = 0;
  bool in_comment = false;
  bool in_directive = false;
  for (std::size_t begin = place, end = 0;
       (end = opening.find('\n', begin)) != llvm::StringRef::npos; begin = end + 1) {
    llvm::StringRef line = opening.slice(begin, end).trim();
    if (!in_comment && !in_directive && line.consume_front("#")) {
      in_directive = true;
      depth += line.ltrim().starts_with("if") ? 1 : line.ltrim().starts_with("endif") ? -1 : 0;
    }
    while (!line.empty()) {
      if (!in_comment && line.starts_with("//")) break;
      if (line.consume_front(in_comment ? "*/" : "/*")) {
        in_comment = !in_comment;
      } else {
        line = line.drop_front();
      }
    }
    if (in_directive && !in_comment && !opening.slice(begin, end).rtrim().ends_with("\\")) {
      in_directive = false;
      if (depth == 0 || !must_be_outside_if) place = end + 1;
    }
  }
  return static_cast<unsigned>(place);
}

const clang::FunctionDecl& first_lowered(const std::deque<LoweredFile>& files) {
  const clang::FunctionDecl* first = nullptr;
  for (const LoweredFile& file : files) {
    for (const Outcome& outcome : file.outcomes()) {
      const clang::FunctionDecl* function = outcome.coroutine.written;
      const clang::SourceManager& sources = function->getASTContext().getSourceManager();
      if (!outcome.machines.empty() &&
          (first == nullptr ||
           sources.isBeforeInTranslationUnit(body_begin(*function), body_begin(*first)))) {
        first = function;
      }
    }
  }
  return *first;
}

// Where the declaration at file scope begins that `place` is inside. Invalid if there is none.
SourceLocation enclosing_declaration(const clang::ASTContext& context, SourceLocation place) {
  const clang::SourceManager& sources = context.getSourceManager();
  for (const clang::Decl* decl : context.getTranslationUnitDecl()->decls()) {
    const clang::CharSourceRange range = sources.getExpansionRange(decl->getSourceRange());
    if (range.isValid() && sources.isBeforeInTranslationUnit(range.getBegin(), place) &&
        !sources.isBeforeInTranslationUnit(range.getEnd(), place)) {
      return range.getBegin();
    }
  }
  return {};
}

}  // namespace

std::string support_code(const std::set<Support>& pieces) {
  std::string text;
  for (const Support piece : pieces)
    text.append(support_texts.at(static_cast<std::size_t>(piece))).append("\n");
  return text;
}

std::pair<clang::FileID, unsigned> place_for_support(const std::deque<LoweredFile>& files,
                                                     const Inlining& inlining) {
  const clang::FunctionDecl& function = first_lowered(files);
  const clang::SourceManager& sources = function.getASTContext().getSourceManager();
  // A header may be included in a namespace or a class, or have one opened for it by another.
  for (SourceLocation place = sources.getExpansionLoc(body_begin(function));;) {
    auto [file, offset] = sources.getDecomposedLoc(place);
    while (!inlining.files().contains(file) && inlining.entry_of(file) != nullptr) {
      offset = inlining.entry_of(file)->begin;
      file = inlining.entry_of(file)->file;
    }
    if (!inlining.files().contains(file)) return {sources.getMainFileID(), 0};
    for (const LoweredFile& lowered : files) {
      const Tokens& tokens = lowered.tokens();
      if (tokens.file() != file || tokens.size() == 0 || tokens.offset(0) > offset) continue;
      offset = end_of_directives(tokens.gap_before(0), inlining.files().size() == 1);
    }
    place = enclosing_declaration(function.getASTContext(), sources.getComposedLoc(file, offset));
    if (place.isInvalid()) return {file, offset};
  }
}

}  // namespace galpi::tool
