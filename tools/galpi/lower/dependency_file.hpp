#pragma once

#include "driver/command.hpp"
#include "driver/flags.hpp"

namespace galpi::tool {

/// Adds `paths` to the dependency file that a compiler with these flags has written, if any.
Status add_dependencies(llvm::ArrayRef<Flag> flags, llvm::ArrayRef<std::string> paths);

}  // namespace galpi::tool
