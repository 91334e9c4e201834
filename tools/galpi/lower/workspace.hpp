#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "lower/machine.hpp"
#include "lower/marks.hpp"
#include "lower/survey.hpp"
#include "lower/type_names.hpp"

namespace galpi::tool {

using ObjectId = unsigned;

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
  std::string name;           ///< In the resume function. For a part, an expression.
  std::string source_name{};  ///< Inside the lambdas that capture it.
  std::string member{};       ///< In the frame.
  std::string type{};
  bool address_taken = true;
  bool is_binding = false;                  ///< A structured binding, which is kept as a reference.
  bool is_read_only = false;                ///< A copy captured by a lambda that is not mutable.
  unsigned alignment = 0;                   ///< From alignas.
  std::vector<clang::QualType> elements{};  ///< Of a pack.
  std::optional<unsigned> number{};  ///< Among those with a destructor, in order of construction.

  [[nodiscard]] bool is_pack() const { return kind == Kind::pack || kind == Kind::captured_pack; }
  [[nodiscard]] bool has_slot() const { return kind == Kind::variable || kind == Kind::temporary; }
};

/// A lambda expression in the coroutine.
struct Closure {
  clang::SourceLocation place;
  std::string text;  ///< Names its inputs by their source names.
  std::vector<ObjectId> inputs{};
  bool uses_this = false;
  std::string obstacle{};  ///< Why it cannot be put inside another lambda, if so.
  /// A closure's type has a name only if a function returns it. This is that function, if needed.
  std::string factory{};
};

/// The state that the parts of one coroutine's lowering share.
class Workspace {
 public:
  Workspace(const FileContext& file, const clang::FunctionDecl& written,
            const clang::FunctionDecl& instance);

  const FileContext& file;
  const Tokens& tokens;
  const clang::FunctionDecl& written;
  const clang::FunctionDecl& function;
  const clang::CoroutineBodyStmt& coroutine;
  clang::ASTContext& context;
  /// In a template, types are written in terms of expressions, to suit all instantiations.
  const bool is_generic;
  Survey survey;
  TypeNames types;
  Machine result;

  std::deque<Object> objects;
  std::deque<Closure> closures;
  llvm::DenseMap<clang::SourceLocation, ObjectId> object_of;
  llvm::DenseMap<unsigned, std::string> renamed;  ///< By token.
  unsigned destructible_count = 0;
  std::set<unsigned> unwind_depths;  ///< The first object of each `try` block.
  bool hands_over = false;

  /// What comes before the frame: the local types and constants, aliases and closure factories.
  std::string prelude;
  void add_to_prelude(const std::string& declaration);

  /// The `goto` for each label in the innermost `try` block.
  std::vector<std::pair<unsigned, std::string>> dispatch;

  /// The objects of each open block, innermost last, and the last token of the block.
  struct Scope {
    unsigned last = 0;
    std::vector<ObjectId> objects{};
  };
  std::vector<Scope> scopes;

  // Names that the coroutine does not use.
  std::string fresh(const std::string& wanted);
  std::string numbered(const std::string& stem);
  /// Whether the body uses the name outside `scope` only for its own variables, if at all.
  [[nodiscard]] bool is_local_to(llvm::StringRef name, Span scope) const;
  /// Whether a declaration, whose scope is `scope`, can be moved to the top under its own name.
  bool claim(llvm::StringRef name, Span scope);
  std::string frame_type, frame, scratch, run;

  ObjectId add(Object object);
  static constexpr ObjectId promise = 0;

  // Code is appended to the current text, each piece on a line of its own.
  void emit(const std::string& code);
  void append(const std::string& text) { code_ += text; }
  std::string capture(llvm::function_ref<void()> generate);
  /// The source token that generated code stands for, from now on.
  void locate(unsigned token) { token_ = token; }
  [[nodiscard]] std::string line_directive(unsigned token) const;

  [[nodiscard]] std::string drop(ObjectId id) const;
  /// Destroys the objects, last constructed first. Unreachable code is left out.
  void end_lives(std::vector<ObjectId> ids, bool reachable = true);

  /// Text that reads as `running` in the resume function and as `in_type` inside decltype.
  std::string choice(std::string running, std::string in_type);
  /// Marked text as an unevaluated operand that is valid in the prelude.
  std::string in_type(llvm::StringRef text);
  /// Marked text with its choices and closures written out; the other marks stay.
  std::string flatten(llvm::StringRef text);
  /// Marked text with its objects named as a lambda's inputs, which it lists.
  std::string in_closure(llvm::StringRef text, std::vector<ObjectId>& inputs);

  /// Declares an alias in the prelude.
  std::string alias(const std::string& stem, const std::string& type, clang::QualType ast_type);
  /// What `decltype(name)` meant in the source.
  std::string declared_type(ObjectId id);

  /// Also true of a jump out of a statement expression, which splits an expression just as much.
  [[nodiscard]] bool has_await(const clang::Stmt* node);

 private:
  void hoist(Closure& closure);
  std::string wrapped(const Closure& closure, const std::string& captures);
  std::string arguments(const Closure& closure) const;

  llvm::StringMap<llvm::SmallVector<unsigned, 2>> identifiers_;
  llvm::StringSet<> given_;
  llvm::StringMap<unsigned> counters_;
  std::vector<std::pair<std::string, std::string>> choices_;
  llvm::DenseMap<const clang::Stmt*, bool> has_await_;
  llvm::DenseMap<ObjectId, std::string> declared_types_;
  std::string code_;
  unsigned token_ = 0;
};

/// `type&`, whatever the type is.
std::string reference_to(const Object& object);

}  // namespace galpi::tool
