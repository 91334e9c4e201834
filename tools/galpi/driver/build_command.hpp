#pragma once

#include <llvm/Support/Error.h>

#include <string>
#include <vector>

#include "driver/command.hpp"
#include "driver/flags.hpp"

namespace galpi::tool {

/// How a source is compiled, with response files read.
struct BuildCommand {
  std::string directory;  ///< Absolute. The paths below are relative to it.
  /// The compiler, after any launchers such as ccache. Empty if only flags were given.
  std::vector<std::string> compiler;
  std::vector<Flag> flags;  ///< All but the source.
  std::string file;
  /// Whether the flags are a build's, and so may be unknown to Clang without being mistakes.
  bool is_from_build = false;
  bool is_from_database = false;  ///< Then the compiler may be another machine's.
};

/// Takes a command line apart. The compiler need not be there. The source stays among the flags.
llvm::Expected<BuildCommand> parse_build_command(llvm::ArrayRef<std::string> words,
                                                 llvm::StringRef directory = ".");

/// The command for `file`, from what follows `--` or else from a compilation database.
llvm::Expected<BuildCommand> find_build_command(const Inputs& inputs, const std::string& file);

/// Each C++ source of a build's database, once. It is an error if there is none.
llvm::Expected<std::vector<std::string>> sources_of_database(const std::string& build_dir);

/// Whether the command compiles `file` as C++, and not as C, assembly or a precompiled header.
bool compiles_cxx_source(const BuildCommand& command, llvm::StringRef file);

}  // namespace galpi::tool
