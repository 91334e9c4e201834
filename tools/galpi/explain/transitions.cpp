#include "explain/transitions.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/Analysis/CFG.h>
#include <clang/Basic/SourceManager.h>

#include "lower/survey.hpp"

namespace galpi::tool {

std::vector<std::set<unsigned>> transitions(const clang::FunctionDecl& function,
                                            const Machine& machine) {
  const auto last = static_cast<unsigned>(machine.labels.size() - 1);
  std::vector<std::set<unsigned>> next(machine.labels.size());
  llvm::DenseMap<const clang::Stmt*, unsigned> label_of;
  for (unsigned i = 1; i < last; ++i) label_of[machine.labels[i].suspension] = i;
  clang::CFG::BuildOptions options;
  options.setAllAlwaysAdd();
  const auto graph = clang::CFG::buildCFG(&function, const_cast<clang::Stmt*>(user_body(function)),
                                          &function.getASTContext(), options);
  if (!graph) return next;

  std::set<std::pair<const clang::CFGBlock*, unsigned>> seen;
  std::vector<std::pair<const clang::CFGBlock*, unsigned>> pending{{&graph->getEntry(), 0}};
  while (!pending.empty()) {
    auto [block, from] = pending.back();
    pending.pop_back();
    if (block == nullptr || !seen.emplace(block, from).second) continue;
    if (block == &graph->getExit()) next[from].insert(last);
    for (const clang::CFGElement& element : *block) {
      const auto statement = element.getAs<clang::CFGStmt>();
      const unsigned label = statement ? label_of.lookup(statement->getStmt()) : 0;
      if (label == 0) continue;
      next[from].insert(label);
      from = label;
      // Whatever is awaited in a try block may throw to its handlers.
      for (const clang::CFGBlock* handlers : graph->try_blocks()) {
        const auto* attempt = llvm::dyn_cast<clang::CXXTryStmt>(handlers->getTerminatorStmt());
        const clang::SourceManager& sources = function.getASTContext().getSourceManager();
        if (attempt != nullptr &&
            sources.isPointWithin(statement->getStmt()->getBeginLoc(), attempt->getBeginLoc(),
                                  attempt->getEndLoc())) {
          for (const clang::CFGBlock* handler : handlers->succs()) {
            if (handler != &graph->getExit()) pending.emplace_back(handler, label);
          }
        }
      }
    }
    for (const clang::CFGBlock* successor : block->succs()) pending.emplace_back(successor, from);
  }
  return next;
}

}  // namespace galpi::tool
