#pragma once

#include <llvm/Support/Error.h>
#include <llvm/Support/VersionTuple.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "driver/compiler_probe.hpp"

namespace galpi::tool {

struct BuildCommand;

/// What a compiler said of itself, given a source's flags.
struct Toolchain {
  CompilerProbe probe;
  std::vector<std::string> flags;            ///< Those of the source's that it was given.
  std::vector<std::string> include_folders;  ///< Its own, in the order of search.
  Macros macros;                             ///< The predefined ones.
};

/// The compiler that builds a source.
struct BuildCompiler {
  enum class Kind : std::uint8_t {
    unknown,  ///< Only flags were given.
    clang,
    gcc,
  };

  Kind kind = Kind::unknown;
  llvm::VersionTuple version;  ///< Empty if it is not known.
  std::string target;          ///< Its triple. Empty for this machine's.
  /// Nothing if it is the Clang that parses, or is unknown, or is not installed.
  std::optional<Toolchain> toolchain;
  /// Why the parse does not see what this compiler sees. Empty if it does.
  std::string mismatch;
};

/// Asks the command's compiler what it is. If a database's is not installed, its name has to do.
llvm::Expected<BuildCompiler> identify_compiler(const BuildCommand& command);

}  // namespace galpi::tool
