#pragma once

#include <llvm/Support/VersionTuple.h>

#include <cstdint>
#include <string>

namespace galpi::tool {

/// The compiler that builds a source.
struct BuildCompiler {
  enum class Kind : std::uint8_t {
    unknown,  ///< Only flags were given.
    clang,
    gcc,
  };

  Kind kind = Kind::unknown;
  llvm::VersionTuple version;  ///< Empty if it is not known.
};

/// Asks `program` what it is.
BuildCompiler identify_compiler(const std::string& program);

}  // namespace galpi::tool
