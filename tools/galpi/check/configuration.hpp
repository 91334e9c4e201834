#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Error.h>

#include <string>
#include <vector>

#include "check/findings.hpp"

namespace clang {
class NamedDecl;
}

namespace galpi::tool::check {

/// What a project says about its own code, in `.galpi-check.yaml`. docs/check.md has the meanings.
struct Configuration {
  std::vector<std::string> spawning;
  std::vector<std::string> continuations;
  std::vector<std::string> blocking;
  std::vector<std::string> cancellable;
  std::vector<Rule> disable;
};

/// The configuration file nearest to `source`, beside or above it; empty if there is none.
std::string find_configuration(llvm::StringRef source);

llvm::Expected<Configuration> read_configuration(llvm::StringRef path);

/// Whether one of `names` is the qualified name of `decl`, or its end. `*` stands for any text.
bool is_listed(const clang::NamedDecl* decl, llvm::ArrayRef<std::string> names);

/// `space::Class::member`, without template arguments and without unnamed or inline scopes.
std::string plain_name_of(const clang::NamedDecl* decl);

}  // namespace galpi::tool::check
