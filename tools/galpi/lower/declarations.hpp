#pragma once

#include "lower/expressions.hpp"

namespace galpi::tool {

/// Lowers declarations. One whose scope holds a suspension point cannot stay as it is, because a
/// resumption jumps past it: a variable gets a slot, and a type or constant moves to the prelude.
class Declarations {
 public:
  Declarations(const Source& source, Names& names, ObjectTable& objects, Prelude& prelude,
               StepWriter& steps, Copier& copier, Expressions& expressions)
      : source_(&source),
        names_(&names),
        objects_(&objects),
        prelude_(&prelude),
        steps_(&steps),
        copier_(&copier),
        expressions_(&expressions) {}

  /// Whether the statement still declares variables of the resume function's own.
  [[nodiscard]] bool stays(const clang::DeclStmt& statement, bool spans_suspension) const;
  void lower(const clang::DeclStmt& statement, Span span, bool spans_suspension);

  /// Gives a variable a slot, and initialises it. `name` is for one that has none in the source.
  ObjectId add_variable(const clang::VarDecl& variable, const std::string& name = "");

  /// The type of a variable or parameter as it is written, if that means the same in the prelude.
  [[nodiscard]] std::optional<std::string> written_type(const clang::VarDecl& variable) const;

 private:
  std::string name_for(const clang::NamedDecl& decl);
  std::string rename_in_scope(const clang::NamedDecl& decl);
  void add_bindings(const clang::DecompositionDecl& whole, ObjectId id);
  void add_static(const clang::VarDecl& variable);
  void hoist(const clang::DeclStmt& statement, Span span);
  void hoist_tag(const clang::TagDecl& tag);
  void name_type(const clang::NamedDecl& decl);
  void check_directive(const clang::UsingDirectiveDecl& directive, unsigned token) const;
  [[nodiscard]] bool is_constant(const clang::VarDecl& variable, Span span) const;

  const Source* source_;
  Names* names_;
  ObjectTable* objects_;
  Prelude* prelude_;
  StepWriter* steps_;
  Copier* copier_;
  Expressions* expressions_;
  llvm::StringSet<> unfit_in_types_;  ///< Names that mean something else in the prelude.
};

}  // namespace galpi::tool
