#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSet.h>

#include <string>

#include "lower/machine.hpp"
#include "lower/source.hpp"

namespace galpi::tool {

/// Gives out names that change the meaning of nothing in one coroutine.
class Names {
 public:
  explicit Names(const Source& source);

  std::string fresh(const std::string& wanted);
  std::string numbered(const std::string& stem);
  /// Whether the body uses the name outside `scope` only for its own variables, if at all.
  [[nodiscard]] bool is_local_to(llvm::StringRef name, Span scope) const;
  /// Whether a declaration, whose scope is `scope`, can be moved to the top under its own name.
  bool claim(llvm::StringRef name, Span scope);
  void take(llvm::StringRef name) { given_.insert(name); }

  /// All that the function declares, old and new. They may hide the names of types.
  [[nodiscard]] const llvm::StringSet<>& locals() const { return locals_; }
  [[nodiscard]] const OwnNames& own() const { return own_; }

 private:
  const Source* source_;
  llvm::StringMap<llvm::SmallVector<unsigned, 2>> identifiers_;
  llvm::StringSet<> locals_;
  llvm::StringSet<> given_;
  llvm::StringMap<unsigned> counters_;
  OwnNames own_;
};

}  // namespace galpi::tool
