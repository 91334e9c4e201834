#pragma once

#include <optional>
#include <string>

#include "lower/copier.hpp"

namespace galpi::tool {

/// Text for an expression that is written elsewhere, such as a default argument. Only literals,
/// constants, constructions and calls of free functions have one.
std::optional<std::string> spell_foreign(const TypeNames& types, const clang::Expr* expr);

/// Text for a pointer to the function that a direct call runs, if one can be formed here.
/// `object` is the text of the object on which a member function is called.
std::optional<Code> spell_function_pointer(const Source& source, const TypeNames& types,
                                           Copier& copier, const clang::CallExpr& call,
                                           const Code& object);

}  // namespace galpi::tool
