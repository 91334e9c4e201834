#include "lower/inlining.hpp"

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/Preprocessor.h>

namespace galpi::tool {

Inlining::Inlining(const IncludeRecorder& includes)
    : sources_(&includes.preprocessor().getSourceManager()), files_{sources_->getMainFileID()} {
  clang::HeaderSearch& search = includes.preprocessor().getHeaderSearchInfo();
  llvm::DenseMap<const clang::FileEntry*, clang::FileID> read_as;
  for (const Directive& directive : includes.directives()) {
    if (!directive.found || directive.kind == Directive::Kind::has_include) continue;
    if (directive.entered.isValid()) {
      entries_[directive.entered] = &directive;
      read_as[*directive.found] = directive.entered;
    } else if (search.getFileInfo(*directive.found).isPragmaOnce &&
               read_as.contains(*directive.found)) {
      repeats_[read_as[*directive.found]].push_back(&directive);
    }
  }
}

std::set<clang::FileID> Inlining::needed_for(clang::FileID header) const {
  std::set<clang::FileID> needed;
  std::vector<clang::FileID> pending{header};
  while (!pending.empty()) {
    const clang::FileID file = pending.back();
    pending.pop_back();
    if (!needed.insert(file).second) continue;
    if (const Directive* entry = entries_.lookup(file)) pending.push_back(entry->file);
    for (const Directive* repeat : repeats_.lookup(file)) pending.push_back(repeat->file);
  }
  return needed;
}

std::optional<std::string> Inlining::obstacle(clang::FileID header) const {
  for (const clang::FileID file : needed_for(header)) {
    if (file == sources_->getMainFileID()) continue;
    const clang::OptionalFileEntryRef entry = sources_->getFileEntryRefForID(file);
    if (!entry) return "its header comes in through -include, or a precompiled header";
    if (sources_->isInSystemHeader(sources_->getLocForEndOfFile(file))) {
      return "its header is also included by the system header '" + entry->getName().str() + "'";
    }
  }
  return std::nullopt;
}

void Inlining::add(clang::FileID header) { files_.merge(needed_for(header)); }

bool Inlining::repeats_copied_header(const Directive& directive) const {
  return llvm::any_of(repeats_, [&](const auto& entry) {
    return files_.contains(entry.first) && llvm::is_contained(entry.second, &directive);
  });
}

}  // namespace galpi::tool
