#pragma once

#include <llvm/ADT/StringRef.h>

#include <map>
#include <string>
#include <utility>

namespace galpi::tool {

/// New text for ranges of a file's bytes, each given by its beginning and its end. None overlap.
using Replacements = std::map<std::pair<std::size_t, std::size_t>, std::string>;

/// `part` of `source`, with the replacements that lie wholly within it. Text from anywhere else is
/// returned as it is.
std::string replaced(llvm::StringRef source, llvm::StringRef part,
                     const Replacements& replacements);

std::string with_line_endings(llvm::StringRef text, llvm::StringRef ending);

}  // namespace galpi::tool
