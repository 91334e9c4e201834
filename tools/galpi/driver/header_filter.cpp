#include "driver/header_filter.hpp"

#include <clang/Basic/FileManager.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/Support/Path.h>

namespace galpi::tool {

llvm::Expected<HeaderFilter> HeaderFilter::parse(llvm::StringRef pattern) {
  HeaderFilter filter;
  if (pattern.empty()) return filter;
  filter.pattern_ = std::make_shared<llvm::Regex>(pattern);
  if (std::string problem; !filter.pattern_->isValid(problem)) {
    return llvm::createStringError("--header-filter='" + pattern +
                                   "' is not a regular expression: " + problem);
  }
  return filter;
}

bool HeaderFilter::selects(const clang::SourceManager& sources, clang::FileID file) const {
  if (file == sources.getMainFileID()) return true;
  if (!pattern_) return false;
  const clang::OptionalFileEntryRef entry = sources.getFileEntryRefForID(file);
  // The end, because `#pragma GCC system_header` counts from its line on.
  if (!entry || sources.isInSystemHeader(sources.getLocForEndOfFile(file))) return false;
  llvm::SmallString<256> path(entry->getName());
  sources.getFileManager().makeAbsolutePath(path);
  llvm::sys::path::remove_dots(path, /*remove_dot_dot=*/true);
  return pattern_->match(path) ||
         pattern_->match(sources.getFileManager().getCanonicalName(*entry));
}

}  // namespace galpi::tool
