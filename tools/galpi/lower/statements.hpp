#pragma once

#include <string>
#include <vector>

#include "lower/declarations.hpp"

namespace galpi::tool {

/// Lowers statements. One with no suspension point is copied; the others keep their shape, with a
/// label at each suspension point.
///
/// A jump destroys the resume function's own variables as it always does. The objects in the frame
/// that it leaves behind are older than those, and are destroyed where it lands.
class Statements {
 public:
  Statements(const Source& source, Names& names, ObjectTable& objects, Prelude& prelude,
             StepWriter& steps, Copier& copier, Expressions& expressions,
             Declarations& declarations);

  /// The coroutine's body, and what happens when control flows off its end.
  void lower_body();

 private:
  /// A place that jumps go to.
  struct Target {
    TargetId number = 0;
    std::string label{};
    bool is_used = false;
  };

  /// The innermost loop or switch that holds a suspension point.
  struct Exits {
    Target* on_break = nullptr;
    Target* on_continue = nullptr;
  };

  // statements.cpp
  void lower(const clang::Stmt* statement, Span span, bool spans_suspension);
  void lower_structure(const clang::Stmt* statement, Span span, bool spans_suspension);
  step::Block lower_block(const clang::Stmt* statement);
  void lower_contents(const clang::Stmt* statement,
                      llvm::function_ref<void(const clang::Expr*)> value = {});
  void lower_return(const clang::CoreturnStmt& statement);
  void lower_if(const clang::IfStmt& statement);
  void lower_switch(const clang::SwitchStmt& statement);
  void lower_try(const clang::CXXTryStmt& statement);
  void lower_header(const clang::Stmt* part, bool spans_suspension);
  Phrase condition(const clang::DeclStmt* variable, const clang::Expr* test);
  void copy(const clang::Stmt* statement, Span span);
  void collect_jumps(const clang::Stmt* node, Exits exits, std::vector<CodeEdit>& edits);
  /// The code that takes the place of a statement inside one that is copied.
  CodeEdit replace(const clang::Stmt* statement, bool has_braces, llvm::function_ref<void()> write);
  void land_at(const clang::LabelStmt& label);
  void in_scope(const clang::Stmt* statement, bool has_braces, llvm::function_ref<void()> generate);
  [[nodiscard]] Span span(const clang::Stmt* statement) const;
  [[nodiscard]] bool has_keyword(Span span) const;
  Target new_target() { return {.number = target_count_++}; }
  step::Jump jump(Target& target, const std::string& label_stem);
  void land(const Target& target);
  TargetId label_number(const clang::LabelDecl* label);

  // loops.cpp
  struct Loop {
    const clang::Stmt* body = nullptr;
    const clang::DeclStmt* variable = nullptr;  ///< Declared by the condition.
    const clang::Expr* condition = nullptr;
    const clang::Expr* step = nullptr;
    bool tests_last = false;
  };
  void lower_loop(const clang::Stmt* statement, const Loop& loop);
  void lower_range_for(const clang::CXXForRangeStmt& statement);
  void lower_element(const clang::CXXForRangeStmt& statement, const Code& position);
  void lower_iteration(const clang::Stmt* body, bool ends_loop);
  void add_test(const clang::DeclStmt* variable, const clang::Expr* test);

  const Source* source_;
  Names* names_;
  ObjectTable* objects_;
  Prelude* prelude_;
  StepWriter* steps_;
  Copier* copier_;
  Expressions* expressions_;
  Declarations* declarations_;
  Exits exits_;
  Target finish_;
  unsigned target_count_ = 1;
  llvm::DenseMap<const clang::LabelDecl*, unsigned> labels_;
};

}  // namespace galpi::tool
