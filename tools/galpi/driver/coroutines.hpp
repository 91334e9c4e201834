#pragma once

#include <vector>

namespace clang {
class ASTContext;
class FunctionDecl;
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

/// Returns every coroutine defined in the main file, in source order.
std::vector<Coroutine> find_coroutines(clang::ASTContext& context);

/// Returns every function with a body that is defined in the main file and is not dependent:
/// ordinary functions, lambdas' call operators and instantiations, coroutines or not.
std::vector<const clang::FunctionDecl*> find_functions(clang::ASTContext& context);

}  // namespace galpi::tool
