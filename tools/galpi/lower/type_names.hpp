#pragma once

#include <clang/AST/ASTContext.h>
#include <llvm/ADT/StringSet.h>

#include <optional>
#include <string>
#include <vector>

namespace galpi::tool {

/// Writes types as text that means them at the top of one function's body, on any compiler.
class TypeNames {
 public:
  /// `local_names` are the names that the function declares, which may hide those of types.
  TypeNames(const clang::FunctionDecl& function, const llvm::StringSet<>& local_names);

  /// Records a name that only this function has: a local type, an alias or a template parameter.
  void add(clang::QualType type, std::string name);

  /// Nothing for a type that is unnamed, private, local to another function or declared later.
  /// `portable` also rules out the reserved names inside the standard library.
  [[nodiscard]] std::optional<std::string> spell(clang::QualType type, bool portable = false) const;

  /// The qualifier, such as `a::B<int>::`, with which to name a declaration.
  [[nodiscard]] std::optional<std::string> qualifier(const clang::NamedDecl& decl,
                                                     bool portable = false) const;

  [[nodiscard]] const clang::PrintingPolicy& policy() const { return policy_; }

 private:
  using Text = std::optional<std::string>;

  [[nodiscard]] Text spell_unqualified(clang::QualType type, bool portable) const;
  [[nodiscard]] Text spell_tag(const clang::TagDecl& tag, bool portable) const;
  [[nodiscard]] Text spell_name(const clang::NamedDecl& decl, bool portable) const;
  [[nodiscard]] Text spell_function(const clang::FunctionProtoType& type,
                                    const std::string& declarator, bool portable) const;
  [[nodiscard]] Text spell_arguments(llvm::ArrayRef<clang::TemplateArgument> arguments,
                                     bool portable) const;
  [[nodiscard]] bool is_hidden(const clang::NamedDecl& decl) const;
  [[nodiscard]] bool is_declared_before(const clang::Decl& decl) const;

  const clang::FunctionDecl* function_;
  const llvm::StringSet<>* local_names_;
  clang::PrintingPolicy policy_;
  std::vector<std::pair<clang::QualType, std::string>> known_;
};

/// Makes a type's text fit for use before a declarator or an initialiser; `int[3]` is not.
std::string as_simple_type(const std::string& type);

/// The parameters of an instance that stand for one of its template's: any number, for a pack.
llvm::ArrayRef<const clang::ParmVarDecl*> parameters_for(const clang::ParmVarDecl& parameter,
                                                         const clang::FunctionDecl& written,
                                                         const clang::FunctionDecl& instance);

/// A template parameter in scope in a function, and its argument in one instantiation.
struct TemplateBinding {
  std::string name;  ///< Empty if the parameter has none.
  clang::TemplateArgument argument;
};

std::vector<TemplateBinding> template_bindings(const clang::FunctionDecl& written,
                                               const clang::FunctionDecl& instance);

}  // namespace galpi::tool
