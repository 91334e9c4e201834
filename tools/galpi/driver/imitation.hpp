#pragma once

#include "driver/build_compiler.hpp"

namespace clang {
class Preprocessor;
}

namespace galpi::tool {

/// Makes the code that `preprocessor` is about to read see the macros of another compiler, and its
/// answers to `__has_builtin` and the like. The C and C++ libraries still see Clang's, because with
/// GCC's they would use what Clang cannot parse.
///
/// `clang` runs Clang with the flags of `toolchain`. Both must outlive the parse.
void imitate(const Toolchain& toolchain, const CompilerProbe& clang,
             clang::Preprocessor& preprocessor);

}  // namespace galpi::tool
