#pragma once

#include <string>
#include <vector>

#include "lower/machine.hpp"

namespace galpi::tool {

/// A coroutine's source text, cut where an await or a saved variable's name begins or ends. So the
/// page needs no offsets, which it would count in UTF-16 and the command in bytes.
struct Excerpt {
  struct Piece {
    std::string text;
    std::vector<unsigned> labels{};  ///< Those of the awaits that it is part of, innermost first.
    std::string member{};            ///< The saved variable that it declares, if any.
    std::vector<unsigned> saved_at{};
  };

  unsigned line = 0;  ///< Of the first piece.
  std::vector<Piece> pieces;
};

/// The whole lines of `function`. The body's braces stand for the first and the last label.
/// `machine` is null for a coroutine that was refused.
Excerpt excerpt(const clang::FunctionDecl& function, const clang::FunctionDecl& written,
                const Machine* machine);

}  // namespace galpi::tool
