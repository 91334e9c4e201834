#pragma once

#include <llvm/Support/VirtualFileSystem.h>

#include <memory>

#include "driver/build_command.hpp"
#include "driver/build_compiler.hpp"

namespace clang {
class CompilerInvocation;
}

namespace galpi::tool {

using FileSystem = llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem>;

/// Runs Clang's driver, for the settings of a parse that writes nothing and reads precompiled
/// headers as text. Any error of the driver's is printed, and is a failure.
llvm::Expected<std::unique_ptr<clang::CompilerInvocation>> make_invocation(
    const BuildCommand& command, const BuildCompiler& compiler, const FileSystem& file_system);

}  // namespace galpi::tool
