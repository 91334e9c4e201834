#pragma once

#include <string>

#include "lower/tokens.hpp"

namespace galpi::tool {

/// Formats the braced text that replaces a function's body, to suit the line on which it begins.
/// `keep_lines` only indents, so that #line directives stay true.
std::string format_body(const Tokens& tokens, const Edit& body, bool keep_lines);

}  // namespace galpi::tool
