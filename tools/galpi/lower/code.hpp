#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>

#include <list>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace galpi::tool {

using ObjectId = unsigned;
using ClosureId = unsigned;

class Code;
struct Step;
using Steps = std::list<Step>;  // Clang wants the elements of a vector complete too soon.

/// The parts of Code that cannot be written out until the whole machine is known.
namespace piece {

/// An object, as an lvalue.
struct Value {
  ObjectId object;
};

/// The room in which an object is built.
struct Storage {
  ObjectId object;
};

/// Has no text. The macro call that follows names the object.
struct Mention {
  ObjectId object;
};

/// Has no text. The life of an object without a destructor ends.
struct LastUse {
  ObjectId object;
};

/// Code that reads differently inside decltype.
struct Choice {
  std::shared_ptr<const Code> running;
  std::shared_ptr<const Code> in_type;
};

/// A lambda expression.
struct Lambda {
  ClosureId closure;
};

/// Has no text but a `#line`, if those are wanted. It stands at the start of a line.
struct Line {
  unsigned number;
};

/// Steps inside a copied statement, such as its `co_return`.
struct Nested {
  std::shared_ptr<const Steps> steps;
};

}  // namespace piece

/// An expression, or a statement that is copied: C++ text with typed gaps in it.
class Code {
 public:
  using Piece =
      std::variant<std::string, piece::Value, piece::Storage, piece::Mention, piece::LastUse,
                   piece::Choice, piece::Lambda, piece::Line, piece::Nested>;

  Code() = default;
  Code(std::string text);
  Code(const char* text) : Code(std::string(text)) {}
  static Code of(Piece piece);
  static Code value(ObjectId object) { return of(piece::Value{object}); }
  static Code storage(ObjectId object) { return of(piece::Storage{object}); }
  static Code choice(Code running, Code in_type);
  static Code nested(Steps steps);

  /// No two pieces of text are neighbours, and none is empty.
  [[nodiscard]] llvm::ArrayRef<Piece> pieces() const { return pieces_; }
  [[nodiscard]] bool empty() const { return pieces_.empty(); }
  [[nodiscard]] bool is(llvm::StringRef text) const;
  [[nodiscard]] bool is_one_value() const;
  [[nodiscard]] bool starts_with(char first) const;
  [[nodiscard]] bool ends_with(char last) const;
  /// The pieces of text alone.
  [[nodiscard]] std::string text() const;
  /// What lies between the bracket that it begins with and the one that it ends with.
  [[nodiscard]] Code inside_brackets() const;

  Code& operator+=(const Code& more);
  friend Code operator+(Code left, const Code& right) { return left += right; }

 private:
  std::vector<Piece> pieces_;
};

Code join(llvm::ArrayRef<Code> parts, const char* separator);

/// The code, in parentheses unless it is plainly fit to be followed by `.` or `[`.
Code as_postfix(const Code& code);

/// Makes one visitor for std::visit out of several lambdas.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace galpi::tool
