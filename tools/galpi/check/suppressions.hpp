#pragma once

#include <clang/AST/ASTContext.h>

#include <map>
#include <set>
#include <string>
#include <utility>

#include "check/findings.hpp"

namespace galpi::tool::check {

/// The `galpi-check: ignore` comments of a translation unit's files.
class Suppressions {
 public:
  explicit Suppressions(const clang::ASTContext& context) : context_(context) {}

  /// `where` is a place in a file.
  bool covers(clang::SourceLocation where, Rule rule);

 private:
  /// A line and the name of the rule that is ignored there, which is empty for all.
  using Lines = std::set<std::pair<unsigned, std::string>>;

  [[nodiscard]] Lines read(clang::FileID file) const;

  const clang::ASTContext& context_;
  std::map<clang::FileID, Lines> files_;
};

}  // namespace galpi::tool::check
