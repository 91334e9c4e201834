#pragma once

#include <string>
#include <vector>

#include "driver/build_command.hpp"
#include "driver/build_compiler.hpp"

namespace galpi::tool {

/// A command line, without its input, that makes Clang read a source as `compiler` does with the
/// flags of `command`: for the same target, in the same standard, and with the same library.
std::vector<std::string> clang_arguments(const BuildCommand& command,
                                         const BuildCompiler& compiler);

/// Whether the folder holds a compiler's own headers, such as stddef.h and the intrinsics.
bool is_compilers_own_folder(llvm::StringRef folder);

}  // namespace galpi::tool
