#pragma once

#include <deque>
#include <set>
#include <string>
#include <utility>

#include "lower/inlining.hpp"
#include "lower/lowered_file.hpp"

namespace galpi::tool {

/// The text of these files of support/.
std::string support_code(const std::set<Support>& pieces);

/// The file and the offset where that text goes: at file scope, before the first lowered coroutine,
/// and after the directives that open its file, which may configure the standard library.
std::pair<clang::FileID, unsigned> place_for_support(const std::deque<LoweredFile>& files,
                                                     const Inlining& inlining);

}  // namespace galpi::tool
