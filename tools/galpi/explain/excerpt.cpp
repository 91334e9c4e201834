#include "explain/excerpt.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

#include <algorithm>
#include <set>

#include "driver/coroutines.hpp"
#include "driver/files.hpp"
#include "explain/explanation.hpp"
#include "lower/survey.hpp"

namespace galpi::tool {
namespace {

std::vector<unsigned> labels_that_save(const Object& object, const Machine& machine) {
  std::vector<unsigned> labels;
  for (const auto& [number, label] : llvm::enumerate(machine.labels)) {
    if (object.kind == Object::Kind::parameter ||
        llvm::any_of(label.saved, [&](const Saved& saved) { return saved.name == object.name; })) {
      labels.push_back(number);
    }
  }
  return labels;
}

struct ByteRange {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] bool contains(ByteRange other) const {
    return begin <= other.begin && other.end <= end;
  }
};

// Widened to whole macro calls, unless it is all in one argument. Empty if it is in another file.
ByteRange bytes_of(clang::SourceRange range, clang::FileID file, const clang::ASTContext& context) {
  const clang::SourceManager& sources = context.getSourceManager();
  const auto in_file = [&](clang::CharSourceRange tokens) {
    return clang::Lexer::makeFileCharRange(tokens, sources, context.getLangOpts());
  };
  clang::CharSourceRange found = in_file(clang::CharSourceRange::getTokenRange(range));
  if (found.isInvalid()) found = in_file(sources.getExpansionRange(range));
  if (found.isInvalid() || sources.getFileID(found.getBegin()) != file) return {};
  return {sources.getFileOffset(found.getBegin()), sources.getFileOffset(found.getEnd())};
}

ByteRange whole_lines(llvm::StringRef source, ByteRange range) {
  const std::size_t line_break = source.find_last_of("\r\n", range.begin);
  const std::size_t first = start_of_text(source);
  const ByteRange lines{line_break == llvm::StringRef::npos ? first : line_break + 1,
                        std::min(source.find_first_of("\r\n", range.end), source.size())};
  // A generated file may have all its coroutines on one line.
  constexpr std::size_t longest = 200;
  return {lines.begin + longest < range.begin ? range.begin : lines.begin,
          lines.end > range.end + longest ? range.end : lines.end};
}

}  // namespace

Excerpt excerpt(const clang::FunctionDecl& function, const clang::FunctionDecl& written,
                const Machine* machine) {
  const clang::ASTContext& context = function.getASTContext();
  const clang::SourceManager& sources = context.getSourceManager();
  const clang::FileID file = file_of(written);
  const llvm::StringRef source = sources.getBufferData(file);
  const auto locate = [&](clang::SourceRange range) { return bytes_of(range, file, context); };
  const clang::SourceRange body = user_body(written)->getSourceRange();
  // A lambda's call operator begins at the closing bracket of its captures.
  const auto* owner = llvm::dyn_cast<clang::CXXRecordDecl>(written.getParent());
  const clang::SourceLocation start =
      owner != nullptr && owner->isLambda() ? owner->getLocation() : written.getOuterLocStart();
  ByteRange all = locate({start, body.getEnd()});
  if (all.end == 0) all = locate(body);
  all = whole_lines(source, all);

  std::vector<std::pair<ByteRange, unsigned>> awaits;
  std::vector<std::pair<ByteRange, Excerpt::Piece>> names;
  if (machine != nullptr) {
    const auto last = static_cast<unsigned>(machine->labels.size() - 1);
    for (unsigned label = 1; label < last; ++label)
      awaits.emplace_back(locate(machine->labels[label].suspension->getSourceRange()), label);
    awaits.emplace_back(locate(body.getEnd()), last);
    awaits.emplace_back(locate(body.getBegin()), 0);
    llvm::sort(awaits, [](const auto& a, const auto& b) {
      return std::pair(a.first.end - a.first.begin, a.second) <
             std::pair(b.first.end - b.first.begin, b.second);
    });
    for (const Object& object : machine->objects) {
      if (object.written == nullptr) continue;
      const std::string name = object.written->getNameAsString();
      const ByteRange range = locate(object.written->getLocation());
      std::vector<unsigned> labels = labels_that_save(object, *machine);
      if (!labels.empty() && !name.empty() && source.slice(range.begin, range.end) == name)
        names.push_back(
            {range, {.text = name, .member = object.name, .saved_at = std::move(labels)}});
    }
  }

  std::set<std::size_t> cuts{all.begin, all.end};
  const auto cut_at = [&](ByteRange range) {
    if (all.contains(range)) cuts.insert({range.begin, range.end});
  };
  llvm::for_each(llvm::make_first_range(awaits), cut_at);
  llvm::for_each(llvm::make_first_range(names), cut_at);

  Excerpt result{.line = sources.getPresumedLineNumber(
                     sources.getComposedLoc(file, static_cast<unsigned>(all.begin))),
                 .pieces = {}};
  for (const auto [begin, end] : llvm::zip(cuts, llvm::drop_begin(cuts))) {
    const ByteRange range{begin, end};
    const auto name =
        llvm::find_if(names, [&](const auto& each) { return each.first.contains(range); });
    Excerpt::Piece piece{.text = as_utf8(source.slice(begin, end))};
    if (name != names.end()) piece = name->second;
    for (const auto& [await, label] : awaits) {
      if (await.contains(range)) piece.labels.push_back(label);
    }
    result.pieces.push_back(std::move(piece));
  }
  return result;
}

}  // namespace galpi::tool
