#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>

#include <vector>

namespace galpi::tool {

/// Prints types without inline namespaces, and without the places of unnamed classes.
inline clang::PrintingPolicy printing_policy(const clang::ASTContext& context) {
  clang::PrintingPolicy policy(context.getLangOpts());
  policy.SuppressUnwrittenScope = true;
  policy.AnonymousTagLocations = false;
  return policy;
}

/// The template arguments, with each pack's elements in its place.
inline std::vector<clang::TemplateArgument> flat_arguments(
    const clang::ClassTemplateSpecializationDecl& type) {
  std::vector<clang::TemplateArgument> flat;
  for (const clang::TemplateArgument& argument : type.getTemplateArgs().asArray()) {
    const bool is_pack = argument.getKind() == clang::TemplateArgument::Pack;
    llvm::append_range(flat, is_pack ? argument.pack_elements() : llvm::ArrayRef(argument));
  }
  return flat;
}

/// Those of them that are types.
inline std::vector<clang::QualType> type_arguments(
    const clang::ClassTemplateSpecializationDecl& type) {
  std::vector<clang::QualType> types;
  for (const clang::TemplateArgument& argument : flat_arguments(type)) {
    if (argument.getKind() == clang::TemplateArgument::Type) types.push_back(argument.getAsType());
  }
  return types;
}

}  // namespace galpi::tool
