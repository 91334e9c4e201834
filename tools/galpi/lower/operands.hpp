#pragma once

#include <clang/AST/ExprCXX.h>

#include <vector>

#include "lower/survey.hpp"

namespace galpi::tool {

/// A subexpression, and what its parent does with it.
struct Operand {
  enum class Role {
    ordinary,
    callee,     ///< A function pointer, or the object of a member function.
    argument,   ///< Initialises a parameter.
    element,    ///< Initialises a member of an aggregate or a closure.
    result,     ///< Initialises whatever the parent does.
    lazy,       ///< May not be evaluated at all.
    discarded,  ///< Evaluated only for its effects.
  };

  const clang::Expr* expr = nullptr;
  Role role = Role::ordinary;
  unsigned position = 0;  ///< Among the arguments.
};

/// The operands of an expression, in the order in which Clang evaluates them.
struct Operands {
  std::vector<Operand> list;
  bool is_sequenced = true;  ///< The language fixes the order, so every compiler keeps it.
};

Operands operands_of(const clang::Expr* expr);

/// Whether the expression names the same object, or has the same value, whenever it is evaluated.
bool is_stable(const clang::Expr* expr, const clang::ASTContext& context);

/// Skips the parentheses and the implicit conversions that merely compute with their operand.
const clang::Expr* without_pure_conversions(const clang::Expr* expr);

/// Skips the node that marks the end of a full-expression.
const clang::Expr* without_cleanups(const clang::Expr* expr);

/// Whether no program can tell when objects of the type are moved or destroyed.
bool is_unobservable(clang::QualType type);

/// Whether an object of the type can be moved without running any of the program's own code.
bool moves_unobserved(clang::QualType type);

/// Whether the expression makes a class object that a call passes by address.
bool is_built_in_place(const clang::Expr* expr);

/// The function or constructor that an expression calls, if that is known.
const clang::FunctionDecl* callee_of(const clang::Expr* expr);

bool is_in_standard_library(const clang::Decl* decl);

/// The elements of a braced or parenthesised list that initialises an aggregate; else empty.
llvm::ArrayRef<const clang::Expr*> aggregate_elements(const clang::Expr* expr);

}  // namespace galpi::tool
