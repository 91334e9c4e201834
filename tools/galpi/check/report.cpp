#include "check/report.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/FileManager.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

#include <utility>

#include "driver/files.hpp"

namespace galpi::tool::check {
namespace {

using clang::SourceLocation;
using clang::SourceManager;
using llvm::StringRef;

// The text of a line before `where`, and from there on.
std::pair<StringRef, StringRef> line_at(SourceLocation where, const SourceManager& sources) {
  const auto [file, offset] = sources.getDecomposedLoc(where);
  const StringRef text = sources.getBufferData(file);
  StringRef before = text.take_front(offset).take_back(sources.getColumnNumber(file, offset) - 1);
  before.consume_front(byte_order_mark);
  return {before, text.slice(offset, text.find_first_of("\r\n", offset))};
}

Place place_at(SourceLocation where, const SourceManager& sources) {
  const auto begins_code_point = [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; };
  const auto before = llvm::count_if(line_at(where, sources).first, begins_code_point);
  return {path_of(sources.getFileID(where), sources), sources.getSpellingLineNumber(where),
          static_cast<unsigned>(before) + 1};
}

std::string code_at(SourceLocation where, const SourceManager& sources) {
  const auto [before, after] = line_at(where, sources);
  const std::string line = (before + after).str();
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(line, words);
  return as_utf8(llvm::join(words, " "));
}

}  // namespace

std::string path_of(clang::FileID file, const SourceManager& sources) {
  const clang::OptionalFileEntryRef entry = sources.getFileEntryRefForID(file);
  return entry ? sources.getFileManager().getCanonicalName(*entry).str() : "";
}

Report make_report(const Finding& finding, std::string function, const clang::ASTContext& context) {
  const SourceManager& sources = context.getSourceManager();
  const clang::FileID file = sources.getFileID(finding.where);
  Report report{.rule = finding.rule,
                .place = place_at(finding.where, sources),
                .message = finding.message,
                .remedy = finding.remedy,
                .related = {},
                .related_message = finding.related_message,
                .function = std::move(function),
                .code = code_at(finding.where, sources),
                .fix = {},
                .file_hash = llvm::xxh3_64bits(sources.getBufferData(file))};
  if (finding.related.isValid()) {
    report.related = place_at(sources.getFileLoc(finding.related), sources);
  }
  for (const clang::FixItHint& hint : finding.fix) {
    const clang::tooling::Replacement edit(sources, hint.RemoveRange, hint.CodeToInsert,
                                           context.getLangOpts());
    const SourceLocation begin = hint.RemoveRange.getBegin();
    report.fix.push_back(
        {place_at(begin, sources),
         place_at(begin.getLocWithOffset(static_cast<int>(edit.getLength())), sources),
         {report.place.path, edit.getOffset(), edit.getLength(), edit.getReplacementText()}});
  }
  return report;
}

}  // namespace galpi::tool::check
