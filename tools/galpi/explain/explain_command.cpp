#include "explain/explain_command.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Decl.h>
#include <clang/Frontend/CompilerInstance.h>

#include "driver/coroutines.hpp"
#include "driver/frontend.hpp"

namespace galpi::tool {

Status ExplainCommand::run(const Inputs& inputs) {
  return analyse_files(inputs, [](clang::CompilerInstance& compiler) {
    for (const Coroutine& coroutine : find_coroutines(compiler.getASTContext())) {
      coroutine.written->getLocation().print(llvm::outs(), compiler.getSourceManager());
      llvm::outs() << ": " << coroutine.written->getQualifiedNameAsString() << ", "
                   << coroutine.instances.size() << " compiled\n";
    }
    return Status::ok;
  });
}

}  // namespace galpi::tool
