#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/Regex.h>

#include <memory>
#include <string>
#include <vector>

namespace clang {
class FileID;
class SourceManager;
}  // namespace clang

namespace galpi::tool {

/// The files of a parse that a subcommand works on: the main file, and the headers that match
/// `--header-filter`. A system header never does.
class HeaderFilter {
 public:
  /// Matches no header.
  HeaderFilter() = default;
  /// `pattern` is a POSIX extended regular expression. An empty one matches no header.
  /// Since a path may hold `(` or `+`, it also matches as plain text, and with the folder that it
  /// begins with as plain text. A leading `^` anchors each.
  static llvm::Expected<HeaderFilter> parse(llvm::StringRef pattern);

  [[nodiscard]] bool is_given() const { return !text_.empty(); }
  [[nodiscard]] const std::string& text() const { return text_; }
  /// A header matches if the pattern is found in its absolute path, with or without links resolved.
  [[nodiscard]] bool selects(const clang::SourceManager& sources, clang::FileID file) const;

 private:
  std::string text_;
  std::vector<std::shared_ptr<const llvm::Regex>> readings_;
};

}  // namespace galpi::tool
