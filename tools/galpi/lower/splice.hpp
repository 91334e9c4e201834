#pragma once

#include <string>

#include "lower/code.hpp"
#include "lower/tokens.hpp"

namespace galpi::tool {

/// Code that takes the place of some tokens.
struct CodeEdit {
  Span span;
  Code code;
};

/// What becomes of a macro call that uses `__COUNTER__`. Code that is lowered may be repeated or
/// left out, so there it gets the value that it had.
enum class Counters : bool { kept, expanded };

/// The code of the tokens with `edits`, which are in order, applied. A macro call is expanded only
/// if part of it is edited or outside the span. `gap` gives what goes before a token.
Code splice(const Tokens& tokens, Span span, llvm::ArrayRef<CodeEdit> edits,
            llvm::function_ref<Code(unsigned)> gap, Counters counters);

/// The same for plain text.
std::string splice_text(const Tokens& tokens, Span span, llvm::ArrayRef<Edit> edits,
                        llvm::function_ref<std::string(unsigned)> gap, Counters counters);

}  // namespace galpi::tool
