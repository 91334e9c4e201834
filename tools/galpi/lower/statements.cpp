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

Statements::Statements(Workspace& work, Printer& printer, Expressions& expressions,
                       Declarations& declarations)
    : work_(&work), printer_(&printer), expressions_(&expressions), declarations_(&declarations) {
  expressions.lower_block = [this](const clang::CompoundStmt& block, auto value) {
    work_->emit("{");
    lower_contents(&block, value);
    work_->emit("}");
  };
}

Span Statements::span(const clang::Stmt* statement) const {
  const Tokens& tokens = work_->tokens;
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
  unsigned end = last;
  while (!tokens.is(end, tok::semi)) end = tokens.next(end, tok::semi);
  return {first, end};
}

bool Statements::has_keyword(Span span) const {
  for (unsigned i = span.first; i <= span.last; ++i) {
    if (work_->tokens.is_coroutine_keyword(i)) return true;
  }
  return false;
}

std::string Statements::jump(Target& target, const std::string& label_stem) {
  target.is_used = true;
  if (label_stem.empty()) return mark(Mark::jump, target.number) + "break;";
  if (target.label.empty()) {
    target.label = &target == &finish_ ? work_->fresh(label_stem) : work_->numbered(label_stem);
  }
  return mark(Mark::jump, target.number) + "goto " + target.label + ";";
}

void Statements::land(const Target& target) {
  if (!target.label.empty()) work_->emit(target.label + ":" + mark(Mark::statement));
  if (target.is_used) work_->append(mark(Mark::target, target.number));
}

unsigned Statements::label_number(const clang::LabelDecl* label) {
  const auto [entry, is_new] = labels_.try_emplace(label, target_count_);
  if (is_new) ++target_count_;
  return entry->second;
}

void Statements::lower_body() {
  const clang::Stmt* body = user_body(work_->function);
  lower_block(body);
  work_->locate(work_->survey.body.last);
  const auto* fall =
      llvm::dyn_cast_or_null<clang::CoreturnStmt>(work_->coroutine.getFallthroughHandler());
  if (fall != nullptr && !ends_with_jump(body)) expressions_->evaluate(fall->getPromiseCall());
  land(finish_);
}

// A statement without a suspension point, with its jumps redirected.
std::string Statements::copy(const clang::Stmt* statement, Span span) {
  std::vector<Edit> edits;
  collect_jumps(statement, exits_, edits);
  return printer_->print(span, std::move(edits));
}

void Statements::collect_jumps(const clang::Stmt* node, Exits exits, std::vector<Edit>& edits) {
  if (const auto* exit = dyn_cast<clang::CoreturnStmt>(node)) {
    edits.push_back({span(node), "{" + work_->capture([&] { lower_return(*exit); }) + "\n}"});
    return;
  }
  if (isa<clang::BreakStmt>(node) && exits.on_break != nullptr) {
    edits.push_back({span(node), jump(*exits.on_break, "")});
  } else if (isa<clang::ContinueStmt>(node) && exits.on_continue != nullptr) {
    edits.push_back({span(node), jump(*exits.on_continue, "next")});
  } else if (const auto* go = dyn_cast<clang::GotoStmt>(node)) {
    const unsigned keyword = span(node).first;
    edits.push_back({{keyword, keyword}, mark(Mark::jump, label_number(go->getLabel())) + "goto"});
  } else if (isa<clang::IndirectGotoStmt, clang::AddrLabelExpr>(node)) {
    refuse(node->getBeginLoc(), "this is a computed goto");
  } else if (const auto* label = dyn_cast<clang::LabelStmt>(node)) {
    const Span whole = span(node);
    const llvm::SaveAndRestore outer(exits_, exits);
    const std::string text = label->getName() + (":" + mark(Mark::user_label)) +
                             mark(Mark::target, label_number(label->getDecl())) + "\n" +
                             copy(label->getSubStmt(), {whole.first + 2, whole.last});
    const bool is_alone = work_->tokens.is(whole.first - 1, tok::r_paren) ||
                          work_->tokens.is(whole.first - 1, tok::kw_else) ||
                          work_->tokens.is(whole.first - 1, tok::kw_do);
    edits.push_back({whole, is_alone ? "{" + text + "\n}" : text});
    return;
  } else if (const auto* branch = dyn_cast<clang::IfStmt>(node);
             branch != nullptr && branch->isConstexpr() && work_->is_generic &&
             has_keyword(span(node))) {
    const llvm::SaveAndRestore outer(exits_, exits);
    edits.push_back({span(node), "{" + work_->capture([&] { lower_if(*branch); }) + "\n}"});
    return;
  }
  if (is_loop(node)) exits = {};
  if (isa<clang::SwitchStmt>(node)) exits.on_break = nullptr;
  for (const clang::Stmt* child : evaluated_children(node)) collect_jumps(child, exits, edits);
}

void Statements::lower(const clang::Stmt* statement, Span span, bool spans_suspension) {
  work_->locate(span.first);
  const clang::Stmt* bare = without_labels(statement);
  if (work_->has_await(statement) || isa<clang::CoreturnStmt>(bare) ||
      (spans_suspension && isa<clang::DeclStmt>(bare))) {
    lower_structure(statement, span, spans_suspension);
    work_->append(printer_->lost_comments(span));
  } else {
    work_->emit(copy(statement, span));
  }
}

void Statements::lower_structure(const clang::Stmt* statement, Span span, bool spans_suspension) {
  if (const clang::Stmt* inner = labelled(statement)) {
    const Span rest = this->span(inner);
    if (const auto* label = dyn_cast<clang::LabelStmt>(statement)) {
      work_->emit(label->getName() + (":" + mark(Mark::statement)) + mark(Mark::user_label) +
                  mark(Mark::target, label_number(label->getDecl())));
    } else if (const auto* choice = dyn_cast<clang::SwitchCase>(statement)) {
      work_->emit(printer_->print(
                      span_of(work_->tokens, {choice->getKeywordLoc(), choice->getColonLoc()})) +
                  mark(Mark::statement));
    }
    lower(inner, rest, spans_suspension);
  } else if (const auto* expr = dyn_cast<clang::Expr>(statement)) {
    expressions_->evaluate(expr);
  } else if (const auto* declaration = dyn_cast<clang::DeclStmt>(statement)) {
    declarations_->lower(*declaration, span, spans_suspension);
  } else if (const auto* exit = dyn_cast<clang::CoreturnStmt>(statement)) {
    lower_return(*exit);
  } else if (isa<clang::CompoundStmt>(statement)) {
    work_->emit("");
    lower_block(statement);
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
    const bool repeats_await = work_->has_await(parts.body) || work_->has_await(parts.variable) ||
                               work_->has_await(parts.condition) || work_->has_await(parts.step);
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
  work_->scopes.push_back({.last = last});
  if (has_braces) work_->emit("{");
  generate();
  work_->locate(last);
  if (has_braces) work_->emit("}");
  work_->end_lives(std::move(work_->scopes.back().objects));
  work_->scopes.pop_back();
}

// Appends `{ ... }`.
void Statements::lower_block(const clang::Stmt* statement) {
  work_->append("{");
  lower_contents(statement);
  work_->emit("}");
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
  while (!value && awaiting > 0 && !work_->has_await(children[awaiting - 1])) --awaiting;

  work_->scopes.push_back({.last = whole.last});
  bool has_inner_block = false;
  unsigned next = block != nullptr ? whole.first + 1 : whole.first;
  for (const auto& [index, child] : llvm::enumerate(children)) {
    const Span tokens{next, span(child).last};
    const bool spans_suspension = index + 1 < awaiting;
    work_->append(printer_->gap(next, !work_->has_await(child)));
    // Variables on the stack must die before the block's objects in the frame.
    const auto* declaration = dyn_cast<clang::DeclStmt>(without_labels(child));
    if (declaration != nullptr && !has_inner_block &&
        declarations_->stays(*declaration, spans_suspension) &&
        llvm::any_of(work_->scopes.back().objects,
                     [&](ObjectId id) { return work_->objects[id].number.has_value(); })) {
      work_->emit("{");
      has_inner_block = true;
    }
    if (value && index + 1 == children.size()) {
      value(llvm::cast<clang::Expr>(child));
    } else {
      lower(child, tokens, spans_suspension);
    }
    next = tokens.last + 1;
  }
  if (block != nullptr) work_->append(llvm::StringRef(printer_->gap(whole.last)).rtrim().str());
  work_->locate(whole.last);
  if (has_inner_block) work_->emit("}");
  work_->end_lives(std::move(work_->scopes.back().objects), !ends_with_jump(statement));
  work_->scopes.pop_back();
}

void Statements::lower_return(const clang::CoreturnStmt& statement) {
  work_->locate(span(&statement).first);
  for (const clang::Stmt* part : evaluated_children(&statement)) {
    expressions_->evaluate(llvm::cast<clang::Expr>(part));
  }
  work_->emit(jump(finish_, "finish"));
}

void Statements::lower_if(const clang::IfStmt& statement) {
  if (statement.isConsteval()) refuse(statement.getIfLoc(), "this is `if consteval`");
  const clang::DeclStmt* variable = statement.getConditionVariableDeclStmt();
  const bool in_branches =
      work_->has_await(statement.getThen()) || work_->has_await(statement.getElse());
  in_scope(&statement, statement.getInit() != nullptr || variable != nullptr, [&] {
    lower_header(statement.getInit(), in_branches || work_->has_await(variable) ||
                                          work_->has_await(statement.getCond()));
    lower_header(variable, in_branches);
    if (const auto taken = statement.getNondiscardedCase(work_->context)) {
      if (*taken == nullptr) return;
      work_->emit("");
      lower_block(*taken);
      return;
    }
    work_->emit("if (" + condition(variable, statement.getCond()) + ") ");
    lower_block(statement.getThen());
    if (statement.getElse() == nullptr) return;
    const auto* chained = dyn_cast<clang::IfStmt>(statement.getElse());
    if (chained != nullptr && chained->getInit() == nullptr && !chained->hasVarStorage() &&
        !chained->isConstexpr() && !work_->has_await(chained->getCond()) &&
        !work_->file.line_directives) {
      work_->append(" else " +
                    llvm::StringRef(work_->capture([&] { lower_if(*chained); })).ltrim().str());
    } else {
      work_->append(" else ");
      lower_block(statement.getElse());
    }
  });
}

std::string Statements::condition(const clang::DeclStmt* variable, const clang::Expr* test) {
  if (variable == nullptr) return expressions_->condition(test);
  const auto* decl = llvm::cast<clang::VarDecl>(variable->getSingleDecl());
  if (isa<clang::DecompositionDecl>(decl))
    refuse(decl->getLocation(), "this condition is a structured binding");
  if (const auto id = work_->object_of.find(decl->getLocation()); id != work_->object_of.end()) {
    return mark(Mark::value, id->second);
  }
  return printer_->print(span_of(work_->tokens, decl->getLocation()));
}

void Statements::lower_switch(const clang::SwitchStmt& statement) {
  const clang::DeclStmt* variable = statement.getConditionVariableDeclStmt();
  const bool in_body = work_->has_await(statement.getBody());
  in_scope(&statement, statement.getInit() != nullptr || variable != nullptr, [&] {
    lower_header(statement.getInit(),
                 in_body || work_->has_await(variable) || work_->has_await(statement.getCond()));
    lower_header(variable, in_body);
    work_->emit("switch (" + condition(variable, statement.getCond()) + ") ");
    Target after = new_target();
    const llvm::SaveAndRestore breaks(exits_.on_break, &after);
    lower_block(statement.getBody());
    land(after);
  });
}

// Nothing can jump into a try block, so a resumption enters at its top and is dispatched again.
void Statements::lower_try(const clang::CXXTryStmt& statement) {
  const std::string entry = work_->numbered("try");
  const std::string first = std::to_string(work_->destructible_count);
  const unsigned keyword = span(&statement).first;
  auto outer = std::exchange(work_->dispatch, {});
  const std::string body = work_->capture([&] { lower_contents(statement.getTryBlock()); });

  work_->locate(keyword);
  work_->emit(work_->run + ".label = 0;");
  work_->emit(entry + ": try {");
  if (first != std::to_string(work_->destructible_count)) {
    work_->unwind_depths.insert(static_cast<unsigned>(std::stoul(first)));
    work_->emit("const galpi_lowered::Unwind<" + work_->frame_type + "> " +
                work_->numbered("unwind") + "{" + work_->frame + ", " + work_->run + ", " + first +
                "};");
  }
  work_->emit(dispatch_switch(*work_));
  work_->append(body);
  work_->emit("}");
  for (const auto& inner : work_->dispatch) outer.emplace_back(inner.first, entry);
  work_->dispatch = std::move(outer);

  const Span handlers{span(statement.getTryBlock()).last + 1, span(&statement).last};
  std::vector<Edit> edits;
  for (unsigned i = 0; i < statement.getNumHandlers(); ++i) {
    collect_jumps(statement.getHandler(i), exits_, edits);
  }
  work_->append(" " + printer_->print(handlers, std::move(edits)));
}

std::string dispatch_switch(const Workspace& work) {
  if (work.dispatch.empty()) return "";
  std::string code = "switch (" + work.run + ".label) {\n";
  for (const auto& [number, label] : work.dispatch) {
    code += "case " + std::to_string(number) + ": goto " + label + ";\n";
  }
  return code + "default: break;\n}";
}

}  // namespace galpi::tool
