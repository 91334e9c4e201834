// The part of Statements that lowers loops.

#include <llvm/Support/SaveAndRestore.h>

#include "lower/statements.hpp"

namespace galpi::tool {

void Statements::add_test(const clang::DeclStmt* variable, const clang::Expr* test) {
  steps_->add(step::BreakUnless{condition(variable, test), jump(*exits_.on_break, "").target});
}

// A loop's body, and the place after it where `continue` lands.
void Statements::lower_iteration(const clang::Stmt* body, bool ends_loop) {
  Target next = new_target();
  const llvm::SaveAndRestore continues(exits_.on_continue, &next);
  const unsigned line = steps_->line();
  step::Block contents = steps_->block([&] { lower_contents(body); }, /*is_written=*/false);
  if (next.is_used || !ends_loop) {
    steps_->add_at(line, std::move(contents));
  } else {
    steps_->add_all(std::move(contents.steps));
  }
  land(next);
}

void Statements::lower_loop(const clang::Stmt* statement, const Loop& loop) {
  using Form = step::Loop::Form;
  const bool test_moves = loop.variable != nullptr || source_->has_await(loop.condition);
  // The step must come before the death of the condition's variable.
  const bool step_moves =
      loop.step != nullptr && (loop.variable != nullptr || source_->has_await(loop.step));
  const auto in_header = [&](const clang::Expr* part, bool moves) {
    return part == nullptr || moves ? Phrase() : expressions_->phrase(part);
  };
  // What moves into the body keeps its own line.
  const auto locate = [&](const clang::Expr* part) {
    steps_->locate(expressions_->syntax().span(part).first);
  };
  Target after = new_target();
  const llvm::SaveAndRestore breaks(exits_.on_break, &after);
  const unsigned line = steps_->line();
  step::Loop result{.form = test_moves                               ? Form::for_loop
                            : loop.tests_last                        ? Form::do_loop
                            : llvm::isa<clang::WhileStmt>(statement) ? Form::while_loop
                                                                     : Form::for_loop};
  if (!loop.tests_last) result.condition = in_header(loop.condition, test_moves);
  result.step = in_header(loop.step, step_moves);
  const bool variable_spans = source_->has_await(loop.body) || source_->has_await(loop.step);
  result.body = steps_->block([&] {
    in_scope(statement, false, [&] {
      lower_header(loop.variable, variable_spans);
      if (test_moves && !loop.tests_last) add_test(loop.variable, loop.condition);
      lower_iteration(loop.body,
                      !step_moves && !(test_moves && loop.tests_last) && loop.variable == nullptr);
      if (step_moves) {
        locate(loop.step);
        expressions_->evaluate(loop.step);
      }
      if (test_moves && loop.tests_last) {
        locate(loop.condition);
        add_test(nullptr, loop.condition);
      }
    });
  });
  if (loop.tests_last) result.condition = in_header(loop.condition, test_moves);
  steps_->add_at(line, std::move(result));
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
    const Code range =
        Code::value(declarations_->add_variable(range_variable, names_->numbered("range")));
    const auto add_iterator = [&](const clang::DeclStmt* declaration, const std::string& which) {
      const clang::VarDecl& variable = variable_of(declaration);
      const clang::Expr* source = expressions_->syntax().written(variable.getInit());
      const auto* array =
          source_->context.getAsConstantArrayType(range_variable.getType().getNonReferenceType());
      if (array != nullptr) {
        expressions_->define(source, which == "begin"
                                         ? range
                                         : range + " + " + std::to_string(array->getZExtSize()));
      } else if (llvm::isa<clang::MemberExpr>(
                     llvm::cast<clang::CallExpr>(source)->getCallee()->IgnoreImplicit())) {
        expressions_->define(source, range + "." + which + "()");
      } else {
        prelude_->require(Support::ranges);
        expressions_->define(source, "galpi_lowered::adl::" + which + "_of(" + range + ")");
      }
      const ObjectId id = declarations_->add_variable(
          variable, names_->numbered(which == "begin" ? "position" : which));
      (*objects_)[id].address_taken = !variable.getType()->isScalarType();
      return Code::value(id);
    };
    const Code position = add_iterator(statement.getBeginStmt(), "begin");
    const Code end = add_iterator(statement.getEndStmt(), "end");

    Target after = new_target();
    const llvm::SaveAndRestore breaks(exits_.on_break, &after);
    const unsigned line = steps_->line();
    step::Loop result{
        .condition = {position + " != " + end},
        .step = {"++" + position},
        .range_header = span_of(source_->tokens, {statement.getLoopVariable()->getBeginLoc(),
                                                  statement.getRParenLoc()})};
    result.body = steps_->block(
        [&] { in_scope(&statement, false, [&] { lower_element(statement, position); }); });
    steps_->add_at(line, std::move(result));
    land(after);
  });
}

// One round of a range-based `for`.
void Statements::lower_element(const clang::CXXForRangeStmt& statement, const Code& position) {
  const clang::VarDecl& element = *statement.getLoopVariable();
  if (source_->has_await(statement.getBody())) {
    expressions_->define(element.getInit(), "*" + position);
    declarations_->add_variable(element);
  } else {
    const Span declaration =
        span_of(source_->tokens, {element.getBeginLoc(), statement.getColonLoc()});
    steps_->add(step::Copy{
        {copier_->copy({declaration.first, declaration.last - 1}) + " = *" + position + ";"}});
  }
  lower_iteration(statement.getBody(), !objects_->any_has_destructor(objects_->scope().objects));
}

}  // namespace galpi::tool
