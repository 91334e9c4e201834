#pragma once

#include <clang/AST/DeclCXX.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringSet.h>

#include <map>
#include <vector>

#include "lower/tokens.hpp"

namespace galpi::tool {

/// What the tokens of one compiled coroutine mean. A variable is known by the location of its
/// name, which is the same in a template and in its instantiations.
struct Survey {
  Survey(const Tokens& tokens, const clang::FunctionDecl& written,
         const clang::FunctionDecl& instance);

  struct Fold {
    Span whole;
    Span pattern;
    unsigned ellipsis = 0;
  };

  Span body;
  llvm::DenseMap<unsigned, clang::SourceLocation> variable_at;  ///< Tokens that use a local.
  llvm::DenseMap<clang::SourceLocation, const clang::VarDecl*> written_variables;
  llvm::DenseSet<clang::SourceLocation> address_taken;
  llvm::DenseSet<unsigned> moved_from;  ///< Locals that `throw` or `co_return` move implicitly.
  llvm::DenseSet<unsigned> uses_this;
  llvm::DenseSet<unsigned> named_captures;  ///< The names in capture lists.
  llvm::StringSet<> local_names;
  std::map<unsigned, const clang::LambdaExpr*> lambdas;  ///< The outermost, by first token.
  llvm::DenseMap<unsigned, Edit> fixed_edits;            ///< Needed wherever the token is printed.
  std::vector<Fold> folds;
  std::vector<Span> pack_expansions;
};

/// The body of a coroutine as the user wrote it, without what the compiler adds.
const clang::Stmt* user_body(const clang::FunctionDecl& coroutine);

/// The tokens of a node. Refuses the coroutine if some are in another file.
Span span_of(const Tokens& tokens, clang::SourceRange range);

/// The parts of a node that run as part of this function, each once.
llvm::SmallVector<const clang::Stmt*, 4> evaluated_children(const clang::Stmt* node);

}  // namespace galpi::tool
