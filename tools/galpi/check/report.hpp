#pragma once

#include <clang/Tooling/Core/Replacement.h>

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "check/findings.hpp"

namespace clang {
class ASTContext;
}

namespace galpi::tool::check {

struct Place {
  std::string path;  ///< Absolute, with links resolved.
  unsigned line = 0;
  unsigned column = 0;  ///< In code points, from 1.

  auto operator<=>(const Place&) const = default;
};

struct Edit {
  Place begin;
  Place end;
  clang::tooling::Replacement replacement;
};

/// A finding in a form that outlasts the parse of its file.
struct Report {
  Rule rule;
  Place place;
  std::string message;
  std::string remedy;
  std::optional<Place> related;
  std::string related_message;
  std::string function;         ///< The named function that it is in.
  std::string code;             ///< Its line, with each run of white space as one space.
  std::vector<Edit> fix;        ///< All are in the file of `place`.
  std::uint64_t file_hash = 0;  ///< Of the text that `fix` is for.
};

std::string path_of(clang::FileID file, const clang::SourceManager& sources);

/// `finding.where` is a place in a file, and no edit of its fix is inside a macro.
Report make_report(const Finding& finding, std::string function, const clang::ASTContext& context);

}  // namespace galpi::tool::check
