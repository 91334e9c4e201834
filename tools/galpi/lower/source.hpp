#pragma once

#include <llvm/ADT/DenseSet.h>

#include <map>

#include "lower/survey.hpp"

namespace galpi::tool {

/// The coroutines of a file that are dealt with, by first token. Inner ones are done first.
using FinishedEdits = std::map<unsigned, Edit>;

/// All that is known of one compiled coroutine before it is lowered. None of it changes.
class Source {
 public:
  Source(const Tokens& tokens, const FinishedEdits& finished, const clang::FunctionDecl& written,
         const clang::FunctionDecl& instance);

  const Tokens& tokens;
  const FinishedEdits& finished;
  const clang::FunctionDecl& written;
  const clang::FunctionDecl& function;
  const clang::CoroutineBodyStmt& coroutine;
  clang::ASTContext& context;
  /// In a template, types are written in terms of expressions, to suit all instantiations.
  const bool is_generic;
  const Survey survey;

  /// Also true of a jump out of a statement expression, which splits an expression just as much.
  [[nodiscard]] bool has_await(const clang::Stmt* node) const { return awaiting_.contains(node); }

 private:
  bool find_awaits(const clang::Stmt* node);

  llvm::DenseSet<const clang::Stmt*> awaiting_;
};

}  // namespace galpi::tool
