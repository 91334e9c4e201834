#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>

#include <map>
#include <string>
#include <vector>

namespace galpi::tool {

/// By name, what follows the name in each `#define`.
using Macros = std::map<std::string, std::string, std::less<>>;

/// Puts questions to a compiler, by running its preprocessor on a few lines.
struct CompilerProbe {
  struct Answer {
    bool succeeded = false;
    std::string output;
    std::string errors;

    /// The macros in the output of `-dM`.
    [[nodiscard]] Macros macros() const;
  };

  /// Runs the command with more flags, and `input` as its standard input. Answers are remembered.
  [[nodiscard]] const Answer& run(llvm::ArrayRef<llvm::StringRef> flags,
                                  llvm::StringRef input = "") const;
  /// The same for `-E` on the C++ text `source`.
  [[nodiscard]] const Answer& preprocess(llvm::ArrayRef<llvm::StringRef> flags,
                                         llvm::StringRef source) const;

  std::string directory;
  std::vector<std::string> command;  ///< The program's path, and flags.
};

}  // namespace galpi::tool
