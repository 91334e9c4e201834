#include "lower/source.hpp"

namespace galpi::tool {
namespace {

// Whether a statement expression may leave the expression that it is in.
bool holds_jump(const clang::Stmt* node) {
  return llvm::isa<clang::BreakStmt, clang::ContinueStmt, clang::GotoStmt, clang::CoreturnStmt>(
             node) ||
         llvm::any_of(evaluated_children(node), holds_jump);
}

}  // namespace

Source::Source(const Tokens& tokens, const FinishedEdits& finished,
               const clang::FunctionDecl& written, const clang::FunctionDecl& instance)
    : tokens(tokens),
      finished(finished),
      written(written),
      function(instance),
      coroutine(*llvm::cast<clang::CoroutineBodyStmt>(instance.getBody())),
      context(instance.getASTContext()),
      is_generic(&written != &instance),
      survey(tokens, written, instance) {
  find_awaits(user_body(instance));
}

bool Source::find_awaits(const clang::Stmt* node) {
  bool found = llvm::isa<clang::CoroutineSuspendExpr>(node) ||
               (llvm::isa<clang::StmtExpr>(node) && holds_jump(node));
  for (const clang::Stmt* child : evaluated_children(node)) found = find_awaits(child) || found;
  if (found) awaiting_.insert(node);
  return found;
}

}  // namespace galpi::tool
