#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Error.h>

#include <vector>

#include "explain/explanation.hpp"

namespace galpi::tool {

/// The coroutines of several sources. One in a header that they share is there once.
class Collection {
 public:
  /// Adds those of one file, as one source sees it.
  void add(std::vector<Explanation> coroutines);
  /// In the order in which they were first seen.
  [[nodiscard]] std::vector<Explanation> take() &&;

 private:
  std::vector<Explanation> all_;
  llvm::StringMap<std::vector<std::size_t>> by_identity_;
};

/// Those that are called `name`, with or without scopes before it and template arguments after it.
/// If none is, the error lists the nearest names.
llvm::Expected<std::vector<Explanation>> coroutines_named(llvm::StringRef name,
                                                          llvm::ArrayRef<Explanation> coroutines);

}  // namespace galpi::tool
