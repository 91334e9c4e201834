#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lower/copier.hpp"
#include "lower/operands.hpp"
#include "lower/syntax.hpp"

namespace galpi::tool {

/// Takes the suspension points out of expressions.
///
/// Lowering an expression adds the steps that must run first, and returns the *rest*: the
/// source text of the expression, in which whatever those steps computed is replaced by its
/// slot. The rest has the type and value category of the original, and is evaluated next, so the
/// compiler works out the same conversions and elides the same copies.
///
/// An operand that comes before a suspension is *pinned*: evaluated into a slot. A temporary must
/// last to the end of its full-expression, so one that is made by any statement but the last is
/// *held*: built in the frame, and destroyed by end_full_expression().
class Expressions {
 public:
  Expressions(const Source& source, Names& names, ObjectTable& objects, Prelude& prelude,
              StepWriter& steps, Copier& copier);

  /// The rest of a full-expression. Use it, then call end_full_expression().
  Code rest(const clang::Expr* expr) { return lower(expr, {}); }
  void end_full_expression();

  /// The same, with the tokens that it stands for.
  Phrase phrase(const clang::Expr* expr) { return {rest(expr), source_of(expr)}; }
  /// Evaluates a full-expression for its effects.
  void evaluate(const clang::Expr* expr);
  /// Evaluates a condition, and returns what to put in the parentheses of `if` or `switch`.
  Phrase condition(const clang::Expr* expr);
  /// Initialises a variable in its slot. Its type is worked out, unless it is set already.
  void initialise(ObjectId id, const clang::VarDecl& variable);
  /// Whether the initialiser works only for a variable that has a slot.
  bool needs_slot(const clang::VarDecl& variable);

  enum class Point { initial, inner, final };
  /// Evaluates the awaiter and suspends. Returns the call of await_resume.
  Code await(const clang::CoroutineSuspendExpr& suspension, Point point = Point::inner);

  /// Gives text to an expression that the compiler made up.
  void define(const clang::Expr* expr, Code text);
  /// Gives text, a braced list, to the copy of an array.
  void spell_array_copy(const clang::ArrayInitLoopExpr& copy);
  /// Text for `type`. `text` is the rest of `source`, an expression from which it may be deduced.
  std::string type_for(clang::QualType type, const clang::Expr* source, const Code& text,
                       const std::string& name);

  /// Lowers the block of a statement expression, giving its last statement to `last` if there is
  /// one.
  std::function<void(const clang::CompoundStmt& block,
                     llvm::function_ref<void(const clang::Expr*)> last)>
      lower_block;

  [[nodiscard]] const Syntax& syntax() const { return syntax_; }
  /// The tokens of an expression, unless the compiler made it up.
  [[nodiscard]] std::optional<Span> source_of(const clang::Expr* expr) const;

  /// Moves the labels and the remarks into the machine.
  void give_to(Machine& machine);

 private:
  struct Mode {
    bool held = false;
    bool is_inline = false;  ///< Add no step: something earlier is yet to be evaluated.
    bool pins_all = false;
  };

  struct Value {
    Operand operand;
    Code code{};  ///< Empty for an operand that is gone, or is left to the compiler.
    bool is_changed = false;
    std::optional<Span> expansion{};
  };

  struct Traits {
    bool has_temporary = false;  ///< One that matters if it is held.
    bool has_extended = false;   ///< One that lives as long as a variable in the frame.
    bool is_made_up = false;     ///< Part of it is a call that has no source text.
  };

  class Element;

  // expressions.cpp
  Code lower(const clang::Expr* expr, Mode mode);
  Code lower_node(const clang::Expr* expr, Mode mode);
  Code lower_operand(const Operand& operand, Mode mode);
  Code lower_fold(const clang::Expr* expr, const Survey::Fold& fold, Mode mode);
  Code lower_branches(const clang::Expr* expr, Mode mode);
  std::vector<Value> lower_operands(const clang::Expr* expr, Mode mode, bool by_address = false);
  bool should_pin(const Operands& operands, std::size_t index, Mode mode, bool by_address);
  Code rebuild(const clang::Expr* expr, const std::vector<Value>& values);
  std::vector<CodeEdit> edits_for(const clang::Expr* expr, const std::vector<Value>& values);
  Code verbatim(const clang::Expr* expr);
  bool needs_work(const clang::Expr* expr, Mode mode);
  bool needs_work(const Operand& operand, Mode mode);
  Traits traits(const clang::Expr* expr);
  [[nodiscard]] const clang::Expr* shown(const clang::Expr* expr) const;

  // calls.cpp
  Code lower_call(const clang::Expr* call, Mode mode);
  Code lower_default(const Operand& operand, Mode mode, bool by_address);
  bool wants_address(const clang::Expr* call, Mode mode);
  bool can_call_by_address(const clang::Expr* expr, Mode mode);
  Code call_by_address(const clang::CallExpr& call, const std::vector<Value>& values);
  [[nodiscard]] bool is_promise(const clang::Expr* expr) const;
  [[nodiscard]] const clang::ValueDecl* promise_member(const clang::Expr* expr) const;
  /// The member of the promise that the compiler calls here: a function, or a callable object.
  [[nodiscard]] const clang::ValueDecl* promise_hook(const clang::Expr* expr) const;
  [[nodiscard]] bool is_made_up_call(const clang::Expr* expr) const;
  [[nodiscard]] static bool outlasts_call(const Operand& argument, const clang::Expr* call);
  [[nodiscard]] static bool has_lasting_default(const Operand& argument, const clang::Expr* call);

  // temporaries.cpp
  struct Temporary {
    ObjectId id = 0;
    Code lvalue;
  };
  Code pin(const Operand& operand);
  Code pin_lvalue(const clang::Expr* expr, const std::string& name);
  [[nodiscard]] static bool can_pin(const clang::Expr* expr);
  Code lower_statements(const clang::StmtExpr& block);
  Code pin_condition(const clang::Expr* expr, Mode mode);
  void extend_life(const clang::MaterializeTemporaryExpr& temporary, ObjectId id);
  Code materialise(const clang::MaterializeTemporaryExpr& temporary, Mode mode);
  Temporary make_temporary(const std::string& name, clang::QualType type, const clang::Expr* source,
                           Mode mode);
  Code build(ObjectId id, const clang::Expr* source, Mode mode,
             const clang::VarDecl* variable = nullptr);
  std::optional<std::string> deduced_class(const Object& object, const clang::VarDecl& variable,
                                           const clang::Expr* source, const Code& text);
  void add_construction(ObjectId id, Code code, const clang::Expr* source);
  Code construction(ObjectId id, const Code& place, const clang::Expr* source, const Code& text);
  Code kept(ObjectId id, const Code& code);

  // aggregates.cpp
  [[nodiscard]] const clang::Expr* aggregate_in_parts(const clang::Expr* expr) const;
  std::vector<ObjectId> add_parts(const Code& whole, const clang::Expr* list);
  Code build_in_parts(ObjectId id, const Code& whole, const clang::Expr* list);
  Code build_part(ObjectId part, const clang::Expr* source);

  const Source* source_;
  Names* names_;
  ObjectTable* objects_;
  Prelude* prelude_;
  StepWriter* steps_;
  Copier* copier_;
  Syntax syntax_;
  std::vector<Label> labels_;
  std::vector<Remark> remarks_;
  std::vector<ObjectId> temporaries_;  ///< Of the current full-expression.
  llvm::DenseMap<const clang::Expr*, Code> defined_;
  llvm::DenseMap<const clang::Expr*, Traits> traits_;
  llvm::DenseMap<const clang::Expr*, unsigned> fold_elements_;
  llvm::DenseSet<const clang::Expr*> materialised_;
  const clang::VarDecl* initialising_ = nullptr;
};

/// While it lives, an operand that came from a pack is lowered as that element of it.
class Expressions::Element {
 public:
  /// `earlier` are the operands of the same parent that come before this one.
  Element(Expressions& owner, const clang::Expr* expr, llvm::ArrayRef<Value> earlier);
  Element(const Element&) = delete;
  Element& operator=(const Element&) = delete;
  Element(Element&&) = delete;
  Element& operator=(Element&&) = delete;
  ~Element();

  std::optional<Span> expansion;

 private:
  Expressions* owner_;
  std::optional<unsigned> outer_;
};

}  // namespace galpi::tool
