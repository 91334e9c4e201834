#pragma once

#include <clang/Basic/SourceLocation.h>
#include <llvm/ADT/DenseMap.h>

#include <string>
#include <vector>

namespace galpi::tool {

/// Tells the headers of the compiler and of the C and C++ libraries from everyone else's, with
/// which they may share /usr/include.
class LibraryHeaders {
 public:
  LibraryHeaders(const clang::SourceManager& sources, llvm::ArrayRef<std::string> include_folders);

  /// Whatever such a header includes is one too.
  bool contains(clang::FileID file);

 private:
  [[nodiscard]] bool is_one_itself(clang::FileID file) const;

  const clang::SourceManager* sources_;
  std::vector<std::string> whole_folders_;
  std::vector<std::string> shared_folders_;
  llvm::DenseMap<clang::FileID, bool> known_;
};

}  // namespace galpi::tool
