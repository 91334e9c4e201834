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

/// What the code is for, which decides what becomes of macros.
enum class Purpose {
  reading,
  in_place,  ///< It is compiled once, where the tokens were.
  moved,     ///< It may be repeated or left out, so `__COUNTER__` gets the value that it had.
};

/// The code of the tokens with `edits`, which are in order, applied. A macro call is expanded only
/// if part of it is edited or outside the span. `gap` gives what goes before a token.
Code splice(const Tokens& tokens, Span span, llvm::ArrayRef<CodeEdit> edits,
            llvm::function_ref<Code(unsigned)> gap, Purpose purpose);

/// The same for plain text.
std::string splice_text(const Tokens& tokens, Span span, llvm::ArrayRef<Edit> edits,
                        llvm::function_ref<std::string(unsigned)> gap, Purpose purpose);

}  // namespace galpi::tool
