#pragma once

#include <string>

#include "lower/replacements.hpp"
#include "lower/tokens.hpp"

namespace galpi::tool {

/// Refuses a body whose preprocessor directives cannot be carried over. Throws Refusal.
void check_directives(const Tokens& tokens, Span body);

/// What lies before a token, without the arms of `#if` that are not taken. `before_loop` also
/// drops the hints for a loop, which will no longer be the next statement.
std::string active_gap(const Tokens& tokens, unsigned token, bool before_loop);

/// A lowered body holds only the arms of `#if` that the parser took. This adds what notices a
/// compiler that takes others, and gives it the body as it was written.
std::string with_other_arms(const Tokens& tokens, Span body, const std::string& lowered,
                            const Replacements& replacements, bool line_directives);

/// Directives that use up the values of `__COUNTER__` that the tokens had, now that they are
/// written out.
std::string use_up_counters(const Tokens& tokens, Span span);

/// `#line` for a line of a file, with its line break.
std::string line_directive(unsigned line, llvm::StringRef file);

}  // namespace galpi::tool
