#pragma once

#include <clang/Driver/Options.h>
#include <llvm/ADT/ArrayRef.h>
#include <llvm/Option/Option.h>
#include <llvm/Support/Error.h>

#include <string>
#include <vector>

namespace galpi::tool {

namespace options = clang::driver::options;

/// An option of a compiler's command line with its value, or an input, as Clang's driver reads it.
struct Flag {
  llvm::opt::Option option;
  std::vector<std::string> words;  ///< As they were written.
  std::string value;               ///< The first, if it has any.
  bool lacks_value = false;        ///< The command line ends too soon.

  /// Whether it is one of these options, or in one of these groups.
  template <class... Ids>
  [[nodiscard]] bool is(Ids... ids) const {
    return (option.matches(ids) || ...);
  }
  [[nodiscard]] bool starts_with_any(llvm::ArrayRef<llvm::StringRef> prefixes) const;
};

std::vector<Flag> parse_flags(llvm::ArrayRef<std::string> words);

/// The last of the flags that is this option, or null.
const Flag* find_last(llvm::ArrayRef<Flag> flags, options::ID option);

/// Replaces each `@file` by the words in it. Paths are relative to `directory`.
llvm::Expected<std::vector<std::string>> expand_response_files(llvm::ArrayRef<std::string> words,
                                                               llvm::StringRef directory);

}  // namespace galpi::tool
