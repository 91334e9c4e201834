#pragma once

#include <clang/Basic/FileEntry.h>
#include <clang/Basic/SourceLocation.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace clang {
class Preprocessor;
}

namespace galpi::tool {

/// A piece of a file whose meaning depends on which file it is in.
struct Directive {
  enum class Kind : std::uint8_t { include, include_next, has_include, pragma_once };

  Kind kind = Kind::include;
  clang::FileID file;
  /// Its place in `file`. For `__has_include`, that of the operand.
  unsigned begin = 0;
  unsigned end = 0;
  std::string name;
  bool is_quoted = false;
  clang::OptionalFileEntryRef found;
  clang::FileID entered;  ///< Invalid if the header was passed over, having been read before.
};

/// Keeps the `#include`s and their kin that a parse carries out.
class IncludeRecorder {
 public:
  /// Forgets any earlier parse and starts to record. Call it before the file is parsed.
  void watch(clang::Preprocessor& preprocessor);

  [[nodiscard]] clang::Preprocessor& preprocessor() const { return *preprocessor_; }
  /// In the order of the parse.
  [[nodiscard]] const std::vector<Directive>& directives() const { return directives_; }
  /// Whether the name is that of a file in the folder of the one that includes it.
  [[nodiscard]] bool is_found_beside(const Directive& directive) const;

 private:
  clang::Preprocessor* preprocessor_ = nullptr;
  std::vector<Directive> directives_;
};

}  // namespace galpi::tool
