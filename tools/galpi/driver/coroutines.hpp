#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <vector>

#include "driver/header_filter.hpp"

namespace clang {
class ASTContext;
class FunctionDecl;
class SourceLocation;
}  // namespace clang

namespace galpi::tool {

/// A coroutine as it is written: a function, a member function or a lambda's call operator.
struct Coroutine {
  /// The definition in the source. In a template, its types and calls may be unresolved.
  const clang::FunctionDecl* written = nullptr;
  /// What is compiled: `written` itself, or each instantiation of it, of which there may be none.
  /// The body of each is a clang::CoroutineBodyStmt.
  std::vector<const clang::FunctionDecl*> instances;
};

/// Where a function's body begins. Clang's own answer is invalid for a coroutine whose body is a
/// function-try-block.
clang::SourceLocation body_begin(const clang::FunctionDecl& function);

/// The file that holds a function's body, or the macro call that made it. A header that is included
/// twice is two files.
clang::FileID file_of(const clang::FunctionDecl& function);

/// Returns every coroutine defined in the files that `filter` selects, in source order.
std::vector<Coroutine> find_coroutines(clang::ASTContext& context, const HeaderFilter& filter);
/// The same for the files that `selects` accepts.
std::vector<Coroutine> find_coroutines(clang::ASTContext& context,
                                       llvm::function_ref<bool(clang::FileID)> selects);

/// Returns every function with a body that is defined in those files and is not dependent:
/// ordinary functions, lambdas' call operators and instantiations, coroutines or not.
std::vector<const clang::FunctionDecl*> find_functions(clang::ASTContext& context,
                                                       const HeaderFilter& filter);

}  // namespace galpi::tool
