#pragma once

#include <set>
#include <string>
#include <vector>

namespace clang {
class SourceManager;
}

namespace galpi::tool {

/// Finds galpi's headers and libraries beside the command, in an installation or in a build tree.
class RuntimeFiles {
 public:
  /// Flags that let a source include galpi's headers. Any other folder that has them comes first.
  static std::vector<std::string> include_flags();

  /// Notes which of galpi's libraries a parsed source needs.
  void note_includes(const clang::SourceManager& sources);
  /// Flags that link those.
  [[nodiscard]] std::vector<std::string> link_flags() const;

 private:
  std::set<std::string> included_folders_;
};

}  // namespace galpi::tool
