#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "driver/build_compiler.hpp"
#include "driver/command.hpp"

namespace clang {
class CompilerInstance;
}

namespace galpi::tool {

/// Is given a parsed file, and the compiler that the build uses for it.
using Analysis = llvm::function_ref<Status(clang::CompilerInstance&, const BuildCompiler&)>;

/// Parses each input, and calls `analyse` for those that compile.
///
/// `analyse` runs while the AST and Sema are alive, and may report through the instance's
/// diagnostics engine with custom IDs; the compiler's own warnings are off, and -Werror has no
/// effect. The working directory is that of the process, not that of the compile command.
/// `prepare`, if given, runs before each file is parsed, once its preprocessor exists.
///
/// A file is parsed as its compiler would see it. If Clang cannot parse that, `prepare` runs again
/// and the file is parsed as Clang sees it; BuildCompiler::mismatch then says so.
///
/// Returns the worst status of any file. A missing file, a missing compilation database and
/// Clang's errors are printed and give Status::failed; the other files are still analysed.
Status analyse_files(const Inputs& inputs, Analysis analyse,
                     llvm::function_ref<void(clang::CompilerInstance&)> prepare = {});

/// The same for headers, given by absolute paths, which are parsed together as if one source
/// included them all. It has the flags of the first, if there are any, and then `more_flags`.
Status analyse_headers(const Inputs& inputs, llvm::ArrayRef<std::string> more_flags,
                       llvm::function_ref<Status(clang::CompilerInstance&)> analyse);

}  // namespace galpi::tool
