#include "lower/shared_statics.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>

#include "lower/refusal.hpp"

namespace galpi::tool {
namespace {

// Nothing but its address could tell two copies of a constant apart.
bool is_constant(const clang::VarDecl& variable) {
  return variable.isConstexpr() ||
         (variable.hasConstantInitialization() &&
          variable.getType().isConstantStorage(variable.getASTContext(), true, false));
}

// Closures and local classes are members of the function, so this reaches theirs too.
void refuse_statics_in(const clang::Decl* decl) {
  if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(decl)) {
    if (!variable->isStaticLocal() || is_constant(*variable)) return;
    refuse(variable->getLocation(),
           "a source that is not lowered would have a '" + variable->getNameAsString() +
               "' of its own; move this static variable to a function that is no coroutine");
  } else if (const auto* generic = llvm::dyn_cast<clang::FunctionTemplateDecl>(decl)) {
    for (const clang::Decl* instance : generic->specializations()) refuse_statics_in(instance);
  } else if (const auto* scope = llvm::dyn_cast<clang::DeclContext>(decl)) {
    for (const clang::Decl* member : scope->decls()) refuse_statics_in(member);
  }
}

}  // namespace

void refuse_shared_statics(const Coroutine& coroutine) {
  for (const clang::FunctionDecl* instance : coroutine.instances) {
    const clang::GVALinkage linkage = instance->getASTContext().GetGVALinkageForFunction(instance);
    if (!clang::isUniqueGVALinkage(linkage)) refuse_statics_in(instance);
  }
}

}  // namespace galpi::tool
