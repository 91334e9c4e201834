#include "driver/header_filter.hpp"

#include <clang/Basic/FileManager.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace galpi::tool {
namespace {

// The longest start of `text` that is the absolute path of a folder.
llvm::StringRef leading_folder(llvm::StringRef text) {
  if (!text.starts_with("/")) return "";
  while (!text.empty() && !llvm::sys::fs::is_directory(text))
    text = text.take_front(text.rfind('/'));
  return text;
}

}  // namespace

llvm::Expected<HeaderFilter> HeaderFilter::parse(llvm::StringRef pattern) {
  HeaderFilter filter;
  if (pattern.empty()) return filter;
  filter.text_ = pattern.str();
  const auto add = [&](const std::string& reading) {
    auto regex = std::make_shared<const llvm::Regex>(reading);
    if (regex->isValid()) filter.readings_.push_back(std::move(regex));
  };
  llvm::StringRef text = pattern;
  const std::string anchor = text.consume_front("^") ? "^" : "";
  const llvm::StringRef folder = leading_folder(text);
  add(filter.text_);
  add(anchor + llvm::Regex::escape(folder) + text.drop_front(folder.size()).str());
  if (std::string problem; filter.readings_.empty() && !llvm::Regex(pattern).isValid(problem)) {
    return llvm::createStringError("--header-filter='" + pattern +
                                   "' is not a regular expression: " + problem);
  }
  add(anchor + llvm::Regex::escape(text));
  return filter;
}

bool HeaderFilter::selects(const clang::SourceManager& sources, clang::FileID file) const {
  if (file == sources.getMainFileID()) return true;
  if (!is_given()) return false;
  const clang::OptionalFileEntryRef entry = sources.getFileEntryRefForID(file);
  // The end, because `#pragma GCC system_header` counts from its line on.
  if (!entry || sources.isInSystemHeader(sources.getLocForEndOfFile(file))) return false;
  llvm::SmallString<256> path(entry->getName());
  sources.getFileManager().makeAbsolutePath(path);
  llvm::sys::path::remove_dots(path, /*remove_dot_dot=*/true);
  const llvm::StringRef resolved = sources.getFileManager().getCanonicalName(*entry);
  return llvm::any_of(readings_, [&](const auto& reading) {
    return reading->match(path) || reading->match(resolved);
  });
}

}  // namespace galpi::tool
