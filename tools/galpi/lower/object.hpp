#pragma once

#include <clang/AST/Decl.h>

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "lower/code.hpp"

namespace galpi::tool {

/// Anything that the resume function names and does not declare in the ordinary way.
struct Object {
  enum class Kind {
    promise,
    parameter,
    pack,      ///< A parameter pack.
    captured,  ///< By the lambda that is the coroutine.
    captured_pack,
    static_local,  ///< Stays where it is declared.
    variable,      ///< A local whose scope holds a suspension point.
    temporary,
    part,  ///< An element of an aggregate that is built across a suspension point.
  };

  Kind kind = Kind::temporary;
  clang::QualType ast_type;
  std::string name{};         ///< In the resume function.
  std::string source_name{};  ///< Inside the lambdas that capture it.
  std::string member{};       ///< In the frame.
  std::string type{};
  Code place{};                               ///< Of a part, within its aggregate.
  const clang::ValueDecl* written = nullptr;  ///< If the user declared it.
  bool address_taken = true;
  bool is_binding = false;                  ///< A structured binding, which is kept as a reference.
  bool is_read_only = false;                ///< A copy captured by a lambda that is not mutable.
  unsigned alignment = 0;                   ///< From alignas.
  std::vector<clang::QualType> elements{};  ///< Of a pack.
  std::optional<unsigned> number{};  ///< Among those with a destructor, in order of construction.

  // Set by lay_out().
  bool is_in_frame = false;  ///< Or else its slot, if it has one, is on the stack.
  bool is_used = false;
  std::optional<unsigned> first_label{};  ///< The first that comes during its life.

  [[nodiscard]] bool is_pack() const { return kind == Kind::pack || kind == Kind::captured_pack; }
  [[nodiscard]] bool has_slot() const { return kind == Kind::variable || kind == Kind::temporary; }
  /// Whether the resume function has a variable of this name that is the object.
  [[nodiscard]] bool has_own_name() const {
    return kind != Kind::promise && kind != Kind::temporary &&
           !(kind == Kind::variable && ast_type->isReferenceType());
  }
  [[nodiscard]] bool keeps_source_name() const { return has_own_name() && name == source_name; }
  /// `type&`, whatever the type is.
  [[nodiscard]] std::string reference_type() const;
  /// The type of a captured variable, as an expression that names it has it.
  [[nodiscard]] std::string captured_type() const;
};

constexpr ObjectId promise_object = 0;

/// A lambda expression in the coroutine.
struct Closure {
  clang::SourceLocation place;
  Code code{};  ///< Names its inputs by their source names.
  std::vector<ObjectId> inputs{};
  bool uses_this = false;
  std::string obstacle{};  ///< Why it cannot be put inside another lambda, if so.
  /// A closure's type has a name only if a function returns it. This is that function, if needed.
  std::string factory{};

  /// The lambda, inside another that gives its inputs the names that they have in the source.
  /// Throws Refusal.
  [[nodiscard]] Code wrapped(const std::deque<Object>& objects, const std::string& captures) const;
  /// What to call that with, in parentheses.
  [[nodiscard]] Code arguments(const std::deque<Object>& objects) const;
};

}  // namespace galpi::tool
