#pragma once

#include <llvm/ADT/DenseMap.h>

#include <optional>
#include <set>
#include <string>

#include "lower/include_recorder.hpp"

namespace galpi::tool {

/// Decides which headers are copied into a lowered source in place of their `#include`s.
///
/// A lowered header is, because its templates are lowered for this source alone. So is each header
/// that leads to it. One that includes it again must be too, if only `#pragma once` would keep the
/// compiler from reading the original.
class Inlining {
 public:
  explicit Inlining(const IncludeRecorder& includes);

  /// Why `header` cannot be copied in, if it cannot.
  [[nodiscard]] std::optional<std::string> obstacle(clang::FileID header) const;
  void add(clang::FileID header);

  /// The main file is among them.
  [[nodiscard]] const std::set<clang::FileID>& files() const { return files_; }
  /// The directive that entered a header. Null for the main file.
  [[nodiscard]] const Directive* entry_of(clang::FileID header) const {
    return entries_.lookup(header);
  }
  /// Whether the directive names a header that is already copied in, and so must go.
  [[nodiscard]] bool repeats_copied_header(const Directive& directive) const;

 private:
  [[nodiscard]] std::set<clang::FileID> needed_for(clang::FileID header) const;

  const clang::SourceManager* sources_;
  llvm::DenseMap<clang::FileID, const Directive*> entries_;
  /// For each header with `#pragma once`, the directives that passed over it.
  llvm::DenseMap<clang::FileID, std::vector<const Directive*>> repeats_;
  std::set<clang::FileID> files_;
};

}  // namespace galpi::tool
