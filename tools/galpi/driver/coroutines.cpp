#include "driver/coroutines.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>

#include <algorithm>

namespace galpi::tool {
namespace {

// Closure types and local classes are members of their enclosing context, so walking the
// declarations finds every function without visiting a single statement.
std::vector<const clang::FunctionDecl*> definitions(
    clang::ASTContext& context, llvm::function_ref<bool(clang::FileID)> selects) {
  const clang::SourceManager& sources = context.getSourceManager();
  std::vector<const clang::FunctionDecl*> found;
  llvm::DenseSet<const clang::Decl*> seen;
  llvm::DenseMap<clang::FileID, bool> selected;
  const auto is_selected = [&](clang::FileID file) {
    const auto [entry, is_new] = selected.try_emplace(file);
    if (is_new) entry->second = selects(file);
    return entry->second;
  };
  std::vector<const clang::Decl*> pending{context.getTranslationUnitDecl()};
  const auto add_all = [&](auto&& declarations) {
    pending.insert(pending.end(), declarations.begin(), declarations.end());
  };
  while (!pending.empty()) {
    const clang::Decl* decl = pending.back();
    pending.pop_back();
    if (decl == nullptr || !seen.insert(decl).second) continue;
    if (const auto* friend_decl = llvm::dyn_cast<clang::FriendDecl>(decl)) {
      pending.push_back(friend_decl->getFriendDecl());
    } else if (const auto* functions = llvm::dyn_cast<clang::FunctionTemplateDecl>(decl)) {
      pending.push_back(functions->getTemplatedDecl());
      add_all(functions->specializations());
    } else if (const auto* classes = llvm::dyn_cast<clang::ClassTemplateDecl>(decl)) {
      pending.push_back(classes->getTemplatedDecl());
      add_all(classes->specializations());
    } else if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(decl)) {
      const clang::Stmt* body =
          function->doesThisDeclarationHaveABody() ? function->getBody() : nullptr;
      if (body != nullptr && body_begin(*function).isValid() && is_selected(file_of(*function))) {
        found.push_back(function);
        add_all(function->decls());
      }
    } else if (const auto* scope = llvm::dyn_cast<clang::DeclContext>(decl)) {
      add_all(scope->decls());
    }
  }
  std::ranges::sort(found, [&](const auto* a, const auto* b) {
    const clang::SourceLocation left = body_begin(*a);
    const clang::SourceLocation right = body_begin(*b);
    return left == right ? a->getID() < b->getID() : sources.isBeforeInTranslationUnit(left, right);
  });
  return found;
}

}  // namespace

clang::SourceLocation body_begin(const clang::FunctionDecl& function) {
  const clang::Stmt* body = function.getBody();
  const auto* coroutine = llvm::dyn_cast<clang::CoroutineBodyStmt>(body);
  if (coroutine != nullptr && body->getBeginLoc().isInvalid())
    body = coroutine->getBody()->body_front();
  return body->getBeginLoc();
}

clang::FileID file_of(const clang::FunctionDecl& function) {
  const clang::SourceManager& sources = function.getASTContext().getSourceManager();
  return sources.getFileID(sources.getExpansionLoc(body_begin(function)));
}

std::vector<Coroutine> find_coroutines(clang::ASTContext& context, const HeaderFilter& filter) {
  return find_coroutines(context, [&](clang::FileID file) {
    return filter.selects(context.getSourceManager(), file);
  });
}

std::vector<Coroutine> find_coroutines(clang::ASTContext& context,
                                       llvm::function_ref<bool(clang::FileID)> selects) {
  // An instantiation keeps the source locations of its pattern.
  llvm::MapVector<clang::SourceLocation, Coroutine> by_place;
  for (const clang::FunctionDecl* function : definitions(context, selects)) {
    if (!llvm::isa<clang::CoroutineBodyStmt>(function->getBody())) continue;
    Coroutine& coroutine = by_place[body_begin(*function)];
    if (!function->isDependentContext()) coroutine.instances.push_back(function);
    if (coroutine.written == nullptr ||
        function->getTemplateDepth() > coroutine.written->getTemplateDepth()) {
      coroutine.written = function;
    }
  }
  std::vector<Coroutine> coroutines;
  for (auto& entry : by_place) coroutines.push_back(std::move(entry.second));
  return coroutines;
}

std::vector<const clang::FunctionDecl*> find_functions(clang::ASTContext& context,
                                                       const HeaderFilter& filter) {
  auto functions = definitions(context, [&](clang::FileID file) {
    return filter.selects(context.getSourceManager(), file);
  });
  std::erase_if(functions, [](const auto* function) { return function->isDependentContext(); });
  return functions;
}

}  // namespace galpi::tool
