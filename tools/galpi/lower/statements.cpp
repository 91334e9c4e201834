#include "lower/statements.hpp"

#include <llvm/Support/SaveAndRestore.h>

namespace galpi::tool {
namespace {

using llvm::dyn_cast;
using llvm::isa;
namespace tok = clang::tok;

// The statement after any labels and attributes.
const clang::Stmt* labelled(const clang::Stmt* statement) {
  if (const auto* label = dyn_cast<clang::LabelStmt>(statement)) return label->getSubStmt();
  if (const auto* label = dyn_cast<clang::SwitchCase>(statement)) return label->getSubStmt();
  const auto* attributed = dyn_cast<clang::AttributedStmt>(statement);
  return attributed == nullptr ? nullptr : attributed->getSubStmt();
}

const clang::Stmt* without_labels(const clang::Stmt* statement) {
  while (const clang::Stmt* inner = labelled(statement)) statement = inner;
  return statement;
}

bool is_loop(const clang::Stmt* statement) {
  return isa<clang::WhileStmt, clang::DoStmt, clang::ForStmt, clang::CXXForRangeStmt>(statement);
}

// The statement that another one ends with, if any.
const clang::Stmt* tail_of(const clang::Stmt* statement) {
  if (const auto* branch = dyn_cast<clang::IfStmt>(statement)) {
    return branch->getElse() != nullptr ? branch->getElse() : branch->getThen();
  }
  if (const auto* loop = dyn_cast<clang::WhileStmt>(statement)) return loop->getBody();
  if (const auto* loop = dyn_cast<clang::ForStmt>(statement)) return loop->getBody();
  if (const auto* loop = dyn_cast<clang::CXXForRangeStmt>(statement)) return loop->getBody();
  if (const auto* choice = dyn_cast<clang::SwitchStmt>(statement)) return choice->getBody();
  return labelled(statement);
}

bool ends_with_jump(const clang::Stmt* statement) {
  statement = without_labels(statement);
  if (const auto* block = dyn_cast<clang::CompoundStmt>(statement)) {
    return !block->body_empty() && ends_with_jump(block->body_back());
  }
  return isa<clang::CoreturnStmt, clang::BreakStmt, clang::ContinueStmt, clang::GotoStmt>(
      statement);
}

}  // namespace

Statements::Statements(const Source& source, Names& names, ObjectTable& objects, Prelude& prelude,
                       StepWriter& steps, Copier& copier, Expressions& expressions,
                       Declarations& declarations)
    : source_(&source),
      names_(&names),
      objects_(&objects),
      prelude_(&prelude),
      steps_(&steps),
      copier_(&copier),
      expressions_(&expressions),
      declarations_(&declarations) {
  expressions.lower_block = [this](const clang::CompoundStmt& block, auto value) {
    steps_->add_block([&] { lower_contents(&block, value); });
  };
}

Span Statements::span(const clang::Stmt* statement) const {
  const Tokens& tokens = source_->tokens;
  // A loop that has a #pragma before it begins there.
  if (isa<clang::AttributedStmt>(statement) && !tokens.find(statement->getBeginLoc())) {
    return span(labelled(statement));
  }
  const auto* expr = dyn_cast<clang::Expr>(statement);
  const unsigned first = expr != nullptr ? expressions_->syntax().span(expr).first
                                         : span_of(tokens, statement->getBeginLoc()).first;
  if (const clang::Stmt* tail = tail_of(statement)) return {first, span(tail).last};
  if (isa<clang::DeclStmt, clang::CXXTryStmt>(statement) ||
      (isa<clang::CompoundStmt>(statement) && tokens.is(first, tok::l_brace))) {
    return span_of(tokens, statement->getSourceRange());
  }
  // The branch that an `if constexpr` discards is an empty block with the range of the original.
  const unsigned last = isa<clang::CompoundStmt, clang::DoStmt>(statement)
                            ? span_of(tokens, statement->getEndLoc()).last
                            : first;
  if (isa<clang::CompoundStmt>(statement) && tokens.is(last, tok::r_brace) &&
      !tokens.is(last + 1, tok::semi)) {
    return {first, last};
  }
  // From C++23 on, a label may end a block. Its empty statement is then placed at the colon.
  if (isa<clang::NullStmt>(statement)) return {first, first};
  const unsigned end = tokens.next(last, tok::semi);
  if (!tokens.is(end, tok::semi)) refuse(statement->getBeginLoc(), "its end is in another file");
  return {first, end};
}

bool Statements::has_keyword(Span span) const {
  for (unsigned i = span.first; i <= span.last; ++i) {
    if (source_->tokens.is_coroutine_keyword(i)) return true;
  }
  return false;
}

step::Jump Statements::jump(Target& target, const std::string& label_stem) {
  target.is_used = true;
  if (!label_stem.empty() && target.label.empty()) {
    target.label = &target == &finish_ ? names_->fresh(label_stem) : names_->numbered(label_stem);
  }
  return {.target = target.number, .label = target.label};
}

void Statements::land(const Target& target) {
  if (target.is_used) steps_->add(step::Landing{.target = target.number, .label = target.label});
}

void Statements::land_at(const clang::LabelStmt& label) {
  steps_->add(step::Landing{
      .target = label_number(label.getDecl()), .label = label.getName(), .is_written = true});
}

TargetId Statements::label_number(const clang::LabelDecl* label) {
  const auto [entry, is_new] = labels_.try_emplace(label, target_count_);
  if (is_new) ++target_count_;
  return entry->second;
}

void Statements::lower_body() {
  const clang::Stmt* body = user_body(source_->function);
  steps_->add_block([&] { lower_contents(body); }, /*is_written=*/false);
  steps_->locate(source_->survey.body.last);
  const auto* fall =
      llvm::dyn_cast_or_null<clang::CoreturnStmt>(source_->coroutine.getFallthroughHandler());
  if (fall != nullptr && !ends_with_jump(body)) {
    expressions_->evaluate(fall->getPromiseCall());
    steps_->add(step::Finish{});
  }
  land(finish_);
}

// A statement without a suspension point, with its jumps redirected.
void Statements::copy(const clang::Stmt* statement, Span span) {
  const unsigned line = source_->tokens.line(span.first);
  std::vector<CodeEdit> edits;
  collect_jumps(statement, exits_, edits);
  steps_->add_at(line, step::Copy{{copier_->copy(span, std::move(edits)), span}});
}

CodeEdit Statements::replace(const clang::Stmt* statement, bool has_braces,
                             llvm::function_ref<void()> write) {
  const Span whole = span(statement);
  steps_->locate(whole.first);
  return {whole, Code::nested(steps_->capture([&] {
            has_braces ? steps_->add_block(write, /*is_written=*/false) : write();
          }))};
}

void Statements::collect_jumps(const clang::Stmt* node, Exits exits, std::vector<CodeEdit>& edits) {
  const auto add_jump = [&](step::Jump to) {
    edits.push_back(replace(node, false, [&] { steps_->add(std::move(to)); }));
  };
  if (const auto* exit = dyn_cast<clang::CoreturnStmt>(node)) {
    edits.push_back(replace(node, true, [&] { lower_return(*exit); }));
    return;
  }
  if (isa<clang::BreakStmt>(node) && exits.on_break != nullptr) {
    add_jump(jump(*exits.on_break, ""));
  } else if (isa<clang::ContinueStmt>(node) && exits.on_continue != nullptr) {
    add_jump(jump(*exits.on_continue, "next"));
  } else if (const auto* go = dyn_cast<clang::GotoStmt>(node)) {
    add_jump({.target = label_number(go->getLabel()), .label = go->getLabel()->getName().str()});
  } else if (isa<clang::IndirectGotoStmt, clang::AddrLabelExpr>(node)) {
    refuse(node->getBeginLoc(), "this is a computed goto");
  } else if (const auto* label = dyn_cast<clang::LabelStmt>(node)) {
    const Span whole = span(node);
    const Tokens& tokens = source_->tokens;
    const bool is_alone = tokens.is(whole.first - 1, tok::r_paren) ||
                          tokens.is(whole.first - 1, tok::kw_else) ||
                          tokens.is(whole.first - 1, tok::kw_do);
    const llvm::SaveAndRestore outer(exits_, exits);
    edits.push_back(replace(node, is_alone, [&] {
      land_at(*label);
      if (whole.last > whole.first + 1) copy(label->getSubStmt(), {whole.first + 2, whole.last});
    }));
    return;
  } else if (const auto* branch = dyn_cast<clang::IfStmt>(node);
             branch != nullptr && branch->isConstexpr() && source_->is_generic &&
             has_keyword(span(node))) {
    const llvm::SaveAndRestore outer(exits_, exits);
    edits.push_back(replace(node, true, [&] { lower_if(*branch); }));
    return;
  }
  if (is_loop(node)) exits = {};
  if (isa<clang::SwitchStmt>(node)) exits.on_break = nullptr;
  for (const clang::Stmt* child : evaluated_children(node)) collect_jumps(child, exits, edits);
}

void Statements::lower(const clang::Stmt* statement, Span span, bool spans_suspension) {
  steps_->locate(span.first);
  const clang::Stmt* bare = without_labels(statement);
  if (source_->has_await(statement) || isa<clang::CoreturnStmt>(bare) ||
      (spans_suspension && isa<clang::DeclStmt>(bare))) {
    lower_structure(statement, span, spans_suspension);
    steps_->add(step::Space{copier_->lost_comments(span)});
  } else {
    copy(statement, span);
  }
}

void Statements::lower_structure(const clang::Stmt* statement, Span span, bool spans_suspension) {
  if (const clang::Stmt* inner = labelled(statement)) {
    const Span rest = this->span(inner);
    if (const auto* label = dyn_cast<clang::LabelStmt>(statement)) {
      land_at(*label);
    } else if (const auto* choice = dyn_cast<clang::SwitchCase>(statement)) {
      const Span words = span_of(source_->tokens, {choice->getKeywordLoc(), choice->getColonLoc()});
      steps_->add(step::Case{{copier_->copy(words), words}});
    }
    lower(inner, rest, spans_suspension);
  } else if (const auto* expr = dyn_cast<clang::Expr>(statement)) {
    expressions_->evaluate(expr);
  } else if (const auto* declaration = dyn_cast<clang::DeclStmt>(statement)) {
    declarations_->lower(*declaration, span, spans_suspension);
  } else if (const auto* exit = dyn_cast<clang::CoreturnStmt>(statement)) {
    lower_return(*exit);
  } else if (isa<clang::CompoundStmt>(statement)) {
    steps_->add_block([&] { lower_contents(statement); });
  } else if (const auto* branch = dyn_cast<clang::IfStmt>(statement)) {
    lower_if(*branch);
  } else if (const auto* choice = dyn_cast<clang::SwitchStmt>(statement)) {
    lower_switch(*choice);
  } else if (const auto* attempt = dyn_cast<clang::CXXTryStmt>(statement)) {
    lower_try(*attempt);
  } else if (const auto* range = dyn_cast<clang::CXXForRangeStmt>(statement)) {
    lower_range_for(*range);
  } else if (const auto* loop = dyn_cast<clang::WhileStmt>(statement)) {
    lower_loop(loop, {loop->getBody(), loop->getConditionVariableDeclStmt(), loop->getCond()});
  } else if (const auto* repeat = dyn_cast<clang::DoStmt>(statement)) {
    lower_loop(repeat,
               {.body = repeat->getBody(), .condition = repeat->getCond(), .tests_last = true});
  } else if (const auto* counted = dyn_cast<clang::ForStmt>(statement)) {
    const Loop parts{counted->getBody(), counted->getConditionVariableDeclStmt(),
                     counted->getCond(), counted->getInc()};
    const bool repeats_await =
        source_->has_await(parts.body) || source_->has_await(parts.variable) ||
        source_->has_await(parts.condition) || source_->has_await(parts.step);
    in_scope(counted, counted->getInit() != nullptr, [&] {
      lower_header(counted->getInit(), repeats_await);
      lower_loop(counted, parts);
    });
  } else {
    refuse(statement->getBeginLoc(), "this kind of statement cannot hold a suspension point");
  }
}

// The init-statement or the condition's variable of `if`, `switch` or a loop.
void Statements::lower_header(const clang::Stmt* part, bool spans_suspension) {
  if (part == nullptr || isa<clang::NullStmt>(part)) return;
  if (const auto* declaration = dyn_cast<clang::DeclStmt>(part)) {
    declarations_->lower(*declaration, span(part), spans_suspension);
  } else {
    expressions_->evaluate(llvm::cast<clang::Expr>(part));
  }
}

// The frame's objects are destroyed after the closing brace, and so after any on the stack.
void Statements::in_scope(const clang::Stmt* statement, bool has_braces,
                          llvm::function_ref<void()> generate) {
  const unsigned last = span(statement).last;
  const auto write = [&] {
    generate();
    steps_->locate(last);
  };
  objects_->open_scope(last);
  has_braces ? steps_->add_block(write, /*is_written=*/false) : write();
  steps_->release(objects_->close_scope());
}

step::Block Statements::lower_block(const clang::Stmt* statement) {
  return steps_->block([&] { lower_contents(statement); });
}

// `value`, if given, takes the last statement, and the whole block counts as suspending.
void Statements::lower_contents(const clang::Stmt* statement,
                                llvm::function_ref<void(const clang::Expr*)> value) {
  const auto* block = dyn_cast<clang::CompoundStmt>(statement);
  const Span whole = span(statement);
  const llvm::ArrayRef<const clang::Stmt*> children =
      block != nullptr ? llvm::ArrayRef<const clang::Stmt*>(block->body_begin(), block->body_end())
                       : llvm::ArrayRef(statement);
  std::size_t awaiting = children.size();
  while (!value && awaiting > 0 && !source_->has_await(children[awaiting - 1])) --awaiting;

  unsigned next = block != nullptr ? whole.first + 1 : whole.first;
  const auto lower_from = [&](const auto& self, std::size_t index, bool in_inner_block) -> void {
    for (; index < children.size(); ++index) {
      const clang::Stmt* child = children[index];
      const bool spans_suspension = index + 1 < awaiting;
      // Variables on the stack must die before the block's objects in the frame.
      const auto* declaration = dyn_cast<clang::DeclStmt>(without_labels(child));
      if (declaration != nullptr && !in_inner_block &&
          declarations_->stays(*declaration, spans_suspension) &&
          objects_->any_has_destructor(objects_->scope().objects)) {
        steps_->add_block([&] { self(self, index, true); }, /*is_written=*/false);
        return;
      }
      const Span tokens{next, span(child).last};
      const bool loses_hints = source_->has_await(child) && is_loop(without_labels(child));
      steps_->add(step::Space{copier_->gap(next, loses_hints)});
      if (value && index + 1 == children.size()) {
        value(llvm::cast<clang::Expr>(child));
      } else {
        lower(child, tokens, spans_suspension);
      }
      next = tokens.last + 1;
    }
    if (block != nullptr) {
      steps_->add(step::Space{llvm::StringRef(copier_->gap(whole.last)).rtrim().str()});
    }
    steps_->locate(whole.last);
  };
  objects_->open_scope(whole.last);
  lower_from(lower_from, 0, false);
  steps_->release(objects_->close_scope(), !ends_with_jump(statement));
}

void Statements::lower_return(const clang::CoreturnStmt& statement) {
  const Span whole = span(&statement);
  steps_->locate(whole.first);
  for (const clang::Stmt* part : evaluated_children(&statement)) {
    steps_->add(step::Evaluate{{expressions_->rest(llvm::cast<clang::Expr>(part))}});
    expressions_->end_full_expression();
  }
  steps_->add(step::Finish{.jump = jump(finish_, "finish"), .source = whole});
}

void Statements::lower_if(const clang::IfStmt& statement) {
  if (statement.isConsteval()) refuse(statement.getIfLoc(), "this is `if consteval`");
  const clang::DeclStmt* variable = statement.getConditionVariableDeclStmt();
  const bool in_branches =
      source_->has_await(statement.getThen()) || source_->has_await(statement.getElse());
  in_scope(&statement, statement.getInit() != nullptr || variable != nullptr, [&] {
    lower_header(statement.getInit(), in_branches || source_->has_await(variable) ||
                                          source_->has_await(statement.getCond()));
    lower_header(variable, in_branches);
    if (const auto taken = statement.getNondiscardedCase(source_->context)) {
      if (*taken != nullptr) steps_->add_block([&] { lower_contents(*taken); });
      return;
    }
    step::Branch branch{.condition = condition(variable, statement.getCond()), .then = {}};
    const unsigned line = steps_->line();
    branch.then = lower_block(statement.getThen());
    if (statement.getElse() != nullptr) {
      branch.otherwise = steps_->block([&] {
        const auto* chained = dyn_cast<clang::IfStmt>(statement.getElse());
        if (chained == nullptr || chained->isConstexpr()) {
          lower_contents(statement.getElse());
        } else {
          steps_->locate(span(chained).first);
          lower_if(*chained);
        }
      });
    }
    steps_->add_at(line, std::move(branch));
  });
}

Phrase Statements::condition(const clang::DeclStmt* variable, const clang::Expr* test) {
  if (variable == nullptr) return expressions_->condition(test);
  const auto* decl = llvm::cast<clang::VarDecl>(variable->getSingleDecl());
  if (isa<clang::DecompositionDecl>(decl))
    refuse(decl->getLocation(), "this condition is a structured binding");
  const Span name = span_of(source_->tokens, decl->getLocation());
  const auto id = objects_->find(decl->getLocation());
  return {id ? Code::value(*id) : copier_->copy(name), name};
}

void Statements::lower_switch(const clang::SwitchStmt& statement) {
  const clang::DeclStmt* variable = statement.getConditionVariableDeclStmt();
  const bool in_body = source_->has_await(statement.getBody());
  in_scope(&statement, statement.getInit() != nullptr || variable != nullptr, [&] {
    lower_header(statement.getInit(), in_body || source_->has_await(variable) ||
                                          source_->has_await(statement.getCond()));
    lower_header(variable, in_body);
    Phrase tested = condition(variable, statement.getCond());
    const unsigned line = steps_->line();
    Target after = new_target();
    const llvm::SaveAndRestore breaks(exits_.on_break, &after);
    steps_->add_at(line, step::Switch{std::move(tested), lower_block(statement.getBody())});
    land(after);
  });
}

void Statements::lower_try(const clang::CXXTryStmt& statement) {
  const unsigned line = source_->tokens.line(span(&statement).first);
  step::Attempt attempt{.entry = names_->numbered("try"),
                        .first_object = objects_->destructible_count(),
                        .body = lower_block(statement.getTryBlock())};
  if (attempt.first_object != objects_->destructible_count()) {
    attempt.guard = names_->numbered("unwind");
  }
  const Span handlers{span(statement.getTryBlock()).last + 1, span(&statement).last};
  std::vector<CodeEdit> edits;
  for (unsigned i = 0; i < statement.getNumHandlers(); ++i) {
    collect_jumps(statement.getHandler(i), exits_, edits);
  }
  attempt.handlers = {copier_->copy(handlers, std::move(edits)), handlers};
  steps_->locate(handlers.last);
  steps_->add_at(line, std::move(attempt));
}

}  // namespace galpi::tool
