// The part of Statements that lowers loops.

#include <llvm/Support/SaveAndRestore.h>

#include "lower/statements.hpp"

namespace galpi::tool {

void Statements::emit_test(const clang::DeclStmt* variable, const clang::Expr* test) {
  const std::string text = condition(variable, test);
  work_->emit("if (!" + as_postfix(text) + ") " + jump(*exits_.on_break, ""));
}

// A loop's body, and the place after it where `continue` lands.
void Statements::lower_iteration(const clang::Stmt* body, bool ends_loop) {
  Target next = new_target();
  const llvm::SaveAndRestore continues(exits_.on_continue, &next);
  const std::string contents = work_->capture([&] { lower_contents(body); });
  const bool has_braces = next.is_used || !ends_loop;
  if (has_braces) work_->emit("{");
  work_->append(contents);
  if (has_braces) work_->emit("}");
  land(next);
}

void Statements::lower_loop(const clang::Stmt* statement, const Loop& loop) {
  const bool test_moves = loop.variable != nullptr || work_->has_await(loop.condition);
  // The step must come before the death of the condition's variable.
  const bool step_moves =
      loop.step != nullptr && (loop.variable != nullptr || work_->has_await(loop.step));
  const auto in_header = [&](const clang::Expr* part, bool moves) {
    return part == nullptr || moves ? "" : expressions_->rest(part);
  };
  Target after = new_target();
  const llvm::SaveAndRestore breaks(exits_.on_break, &after);
  work_->append(mark(Mark::loop_begin));
  if (loop.tests_last) {
    work_->emit(test_moves ? "for (;;) {" : "do {");
  } else if (llvm::isa<clang::WhileStmt>(statement) && !test_moves) {
    work_->emit("while (" + in_header(loop.condition, false) + ") {");
  } else {
    work_->emit("for (; " + in_header(loop.condition, test_moves) + "; " +
                in_header(loop.step, step_moves) + ") {");
  }
  const bool variable_spans = work_->has_await(loop.body) || work_->has_await(loop.step);
  in_scope(statement, false, [&] {
    lower_header(loop.variable, variable_spans);
    if (test_moves && !loop.tests_last) emit_test(loop.variable, loop.condition);
    lower_iteration(loop.body,
                    !step_moves && !(test_moves && loop.tests_last) && loop.variable == nullptr);
    if (step_moves) expressions_->evaluate(loop.step);
    if (test_moves && loop.tests_last) emit_test(nullptr, loop.condition);
  });
  work_->emit(loop.tests_last && !test_moves ? "} while (" + in_header(loop.condition, false) + ");"
                                             : "}");
  work_->append(mark(Mark::loop_end));
  land(after);
}

// As the standard defines it, with the range and its two iterators in the frame.
void Statements::lower_range_for(const clang::CXXForRangeStmt& statement) {
  if (statement.getCoawaitLoc().isValid())
    refuse(statement.getCoawaitLoc(), "this is `for co_await`");
  const auto variable_of = [](const clang::DeclStmt* declaration) -> const clang::VarDecl& {
    return *llvm::cast<clang::VarDecl>(declaration->getSingleDecl());
  };
  in_scope(&statement, statement.getInit() != nullptr, [&] {
    lower_header(statement.getInit(), true);
    const clang::VarDecl& range_variable = variable_of(statement.getRangeStmt());
    const std::string range =
        mark(Mark::value, declarations_->add_variable(range_variable, work_->numbered("range")));
    const auto add_iterator = [&](const clang::DeclStmt* declaration, const std::string& which) {
      const clang::VarDecl& variable = variable_of(declaration);
      const clang::Expr* source = expressions_->syntax().written(variable.getInit());
      const auto* array =
          work_->context.getAsConstantArrayType(range_variable.getType().getNonReferenceType());
      if (array != nullptr) {
        expressions_->define(source, which == "begin"
                                         ? range
                                         : range + " + " + std::to_string(array->getZExtSize()));
      } else if (llvm::isa<clang::MemberExpr>(
                     llvm::cast<clang::CallExpr>(source)->getCallee()->IgnoreImplicit())) {
        expressions_->define(source, range + "." + which + "()");
      } else {
        work_->result.support.insert(Support::ranges);
        expressions_->define(source, "galpi_lowered::adl::" + which + "_of(" + range + ")");
      }
      const ObjectId id = declarations_->add_variable(
          variable, work_->numbered(which == "begin" ? "position" : which));
      work_->objects[id].address_taken = !variable.getType()->isScalarType();
      return mark(Mark::value, id);
    };
    const std::string position = add_iterator(statement.getBeginStmt(), "begin");
    const std::string end = add_iterator(statement.getEndStmt(), "end");

    Target after = new_target();
    const llvm::SaveAndRestore breaks(exits_.on_break, &after);
    work_->append(mark(Mark::loop_begin));
    work_->emit("for (; " + position + " != " + end + "; ++" + position + ") {");
    in_scope(&statement, false, [&] {
      const clang::VarDecl& element = *statement.getLoopVariable();
      if (work_->has_await(statement.getBody())) {
        expressions_->define(element.getInit(), "*" + position);
        declarations_->add_variable(element);
      } else {
        const Span declaration =
            span_of(work_->tokens, {element.getBeginLoc(), statement.getColonLoc()});
        work_->emit(printer_->print({declaration.first, declaration.last - 1}) + " = *" + position +
                    ";");
      }
      lower_iteration(statement.getBody(),
                      llvm::none_of(work_->scopes.back().objects, [&](ObjectId id) {
                        return work_->objects[id].number.has_value();
                      }));
    });
    work_->emit("}" + mark(Mark::loop_end));
    land(after);
  });
}

}  // namespace galpi::tool
