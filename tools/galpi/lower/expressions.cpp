#include "lower/expressions.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace galpi::tool {
namespace {

using llvm::dyn_cast;
using llvm::isa;
using Role = Operand::Role;

bool is_discarded_object(const Operand& operand) {
  return operand.role == Role::discarded && operand.expr->isPRValue() &&
         operand.expr->getType().isDestructedType() != clang::QualType::DK_none;
}

}  // namespace

Expressions::Expressions(const Source& source, Names& names, ObjectTable& objects, Prelude& prelude,
                         StepWriter& steps, Copier& copier)
    : source_(&source),
      names_(&names),
      objects_(&objects),
      prelude_(&prelude),
      steps_(&steps),
      copier_(&copier),
      syntax_(source.tokens, source.survey) {}

void Expressions::give_to(Machine& machine) {
  machine.labels = std::move(labels_);
  machine.remarks = std::move(remarks_);
}

std::optional<Span> Expressions::source_of(const clang::Expr* expr) const {
  if (expr == nullptr) return std::nullopt;
  const clang::Expr* written = syntax_.written(expr);
  const auto is_in_body = [&](clang::SourceLocation place) {
    const auto token = source_->tokens.find(place);
    return token && source_->survey.body.contains(*token);
  };
  if (defined_.contains(written) || is_made_up_call(written) || !syntax_.is_written(written) ||
      !is_in_body(written->getBeginLoc()) || !is_in_body(written->getEndLoc())) {
    return std::nullopt;
  }
  return syntax_.span(expr);
}

Expressions::Element::Element(Expressions& owner, const clang::Expr* expr,
                              llvm::ArrayRef<Value> earlier)
    : expansion(owner.syntax_.expansion_of(expr)),
      owner_(&owner),
      outer_(owner.copier_->pack_element) {
  if (expansion) {
    owner.syntax_.entered.push_back(*expansion);
    owner.copier_->pack_element =
        llvm::count_if(earlier, [&](const Value& value) { return value.expansion == expansion; });
  } else if (const auto leaf = owner.fold_elements_.find(expr);
             leaf != owner.fold_elements_.end()) {
    owner.copier_->pack_element = leaf->second;
  }
}

Expressions::Element::~Element() {
  if (expansion) owner_->syntax_.entered.pop_back();
  owner_->copier_->pack_element = outer_;
}

void Expressions::end_full_expression() {
  steps_->release(objects_->newest_first(std::exchange(temporaries_, {})));
}

void Expressions::evaluate(const clang::Expr* expr) {
  steps_->add(step::Evaluate{phrase(expr)});
  end_full_expression();
}

Phrase Expressions::condition(const clang::Expr* expr) {
  Code text = rest(expr);
  if (!objects_->any_has_destructor(temporaries_)) {
    for (const ObjectId id : std::exchange(temporaries_, {})) text += Code::of(piece::LastUse{id});
    return {text, source_of(expr)};
  }
  // The temporaries die before the branch is taken.
  const clang::QualType type = without_pure_conversions(expr)->getType().getUnqualifiedType();
  const clang::QualType kept = expr->getType()->isBooleanType() ? expr->getType() : type;
  const std::string name = names_->numbered("condition");
  const ObjectId id = objects_->add({.ast_type = kept,
                                     .name = name,
                                     .type = type_for(kept, expr, text, name),
                                     .address_taken = false});
  if (kept->isBooleanType() && !shown(expr)->getType()->isBooleanType()) {
    text = "static_cast<bool>(" + text + ")";
  } else if (const auto* comma = dyn_cast<clang::BinaryOperator>(shown(expr))) {
    if (comma->isCommaOp()) text = "(" + text + ")";
  }
  add_construction(id, Code::value(id) + " = " + text, expr);
  end_full_expression();
  return {Code::value(id) + Code::of(piece::LastUse{id}), source_of(expr)};
}

void Expressions::define(const clang::Expr* expr, Code text) {
  defined_[syntax_.written(expr)] = std::move(text);
}

const clang::Expr* Expressions::shown(const clang::Expr* expr) const {
  for (;;) {
    const clang::Expr* inner = materialised_.contains(expr) ? nullptr : syntax_.unwrap(expr);
    if (inner == nullptr) return expr;
    expr = inner;
  }
}

Expressions::Traits Expressions::traits(const clang::Expr* expr) {
  if (defined_.contains(expr)) return {};
  if (const auto known = traits_.find(expr); known != traits_.end()) return known->second;
  Traits found{.is_made_up = is_made_up_call(expr)};
  if (const auto* temporary = dyn_cast<clang::MaterializeTemporaryExpr>(expr)) {
    found.has_temporary = true;
    found.has_extended = initialising_ != nullptr && temporary->getExtendingDecl() == initialising_;
  }

  for (const Operand& operand : operands_of(expr).list) {
    if (isa<clang::CXXDefaultArgExpr>(operand.expr)) {
      found.has_temporary = found.has_temporary || has_lasting_default(operand, expr);
      continue;
    }
    if (!syntax_.is_written(operand.expr) && !is_made_up_call(syntax_.written(operand.expr)))
      continue;
    const Traits inner = traits(operand.expr);
    found.has_temporary = found.has_temporary || inner.has_temporary ||
                          is_discarded_object(operand) || outlasts_call(operand, expr);
    found.has_extended = found.has_extended || inner.has_extended;
    found.is_made_up = found.is_made_up || inner.is_made_up;
  }
  traits_[expr] = found;
  return found;
}

bool Expressions::needs_work(const clang::Expr* expr, Mode mode) {
  if (source_->has_await(expr)) return true;
  const Traits found = traits(expr);
  return found.is_made_up || found.has_extended || (mode.held && found.has_temporary);
}

bool Expressions::needs_work(const Operand& operand, Mode mode) {
  return syntax_.is_written(operand.expr) &&
         (needs_work(operand.expr, mode) || (mode.held && is_discarded_object(operand)));
}

Code Expressions::verbatim(const clang::Expr* expr) {
  expr = syntax_.written(expr);
  if (const auto defined = defined_.find(expr); defined != defined_.end()) return defined->second;
  if (is_promise(expr)) return Code::value(promise_object);
  if (const clang::ValueDecl* hook = promise_member(expr)) {
    return Code::value(promise_object) + "." + hook->getNameAsString();
  }
  if (isa<clang::CXXThisExpr>(expr)) return "this";
  if (!syntax_.is_written(expr)) return "";
  const auto* arrow = dyn_cast<clang::CXXOperatorCallExpr>(expr);
  if (arrow != nullptr && arrow->getOperator() == clang::OO_Arrow) {
    return as_postfix(verbatim(arrow->getArg(0))) + ".operator->()";
  }
  return copier_->copy(syntax_.span(expr));
}

Code Expressions::lower(const clang::Expr* expr, Mode mode) {
  // The operators of a fold that is being taken apart have no text to copy.
  const Survey::Fold* open = syntax_.fold_with_operator(syntax_.written(expr));
  const bool is_taken_apart = open != nullptr && llvm::is_contained(syntax_.entered, open->whole);
  if (!needs_work(expr, mode) && !mode.pins_all && !is_taken_apart) return verbatim(expr);
  if (const Survey::Fold* fold = syntax_.fold_of(expr)) return lower_fold(expr, *fold, mode);
  return lower_node(expr, mode);
}

Code Expressions::lower_node(const clang::Expr* expr, Mode mode) {
  if (const auto* suspension = dyn_cast<clang::CoroutineSuspendExpr>(expr))
    return await(*suspension);
  if (const auto* temporary = dyn_cast<clang::MaterializeTemporaryExpr>(expr)) {
    if (mode.held || aggregate_in_parts(temporary->getSubExpr()) != nullptr ||
        (initialising_ != nullptr && temporary->getExtendingDecl() == initialising_)) {
      return materialise(*temporary, mode);
    }
  }
  if (const auto* list = dyn_cast<clang::CXXStdInitializerListExpr>(expr)) {
    Code array = lower(list->getSubExpr(), mode);
    if (!materialised_.contains(list->getSubExpr())) return array;
    materialised_.insert(list);
    prelude_->require(Support::lists);
    return "galpi_lowered::list_of(" + array + ")";
  }
  if (isa<clang::CallExpr, clang::CXXConstructExpr>(expr)) return lower_call(expr, mode);
  if (const auto* block = dyn_cast<clang::StmtExpr>(expr)) return lower_statements(*block);
  if (const auto* creation = dyn_cast<clang::CXXNewExpr>(expr)) {
    const clang::FunctionDecl* allocator = creation->getOperatorNew();
    if (!source_->has_await(creation->getInitializer())) {
      mode.is_inline = mode.is_inline || !source_->has_await(expr);
    } else if (!allocator->isReplaceableGlobalAllocationFunction() &&
               !allocator->isReservedGlobalPlacementOperator()) {
      refuse(expr->getBeginLoc(),
             "its own operator new must run before the suspension, and the constructor after it");
    }
  }
  const auto operands = operands_of(expr).list;
  const bool has_lazy_work = llvm::any_of(operands, [&](const Operand& operand) {
    return operand.role == Role::lazy && needs_work(operand, mode);
  });
  if (has_lazy_work && isa<clang::BinaryConditionalOperator>(expr)) {
    if (source_->has_await(expr)) refuse(expr->getExprLoc(), "this is GNU's `?:` with no middle");
    mode.is_inline = true;
  }
  if (has_lazy_work && !mode.is_inline) return lower_branches(expr, mode);
  const auto values = lower_operands(expr, mode);
  if (const auto* lambda = dyn_cast<clang::LambdaExpr>(expr)) {
    for (const auto& [capture, value] : llvm::zip(lambda->captures(), lambda->capture_inits())) {
      if (source_->has_await(expr) && !lambda->isInitCapture(&capture) && value->isPRValue() &&
          !is_unobservable(value->getType())) {
        refuse(capture.getLocation(), "this capture is copied beside one that suspends");
      }
    }
    return copier_->copy_lambda(*lambda, edits_for(expr, values), mode.held);
  }
  return rebuild(expr, values);
}

Code Expressions::lower_fold(const clang::Expr* expr, const Survey::Fold& fold, Mode mode) {
  syntax_.entered.push_back(fold.whole);
  unsigned count = 0;
  const auto number_elements = [&](const auto& self, const clang::Expr* node) -> void {
    const clang::Expr* written = syntax_.written(node);
    if (syntax_.fold_with_operator(written) != &fold) {
      if (fold.pattern.contains(syntax_.span(node))) fold_elements_[node] = count++;
    } else if (const auto* builtin = dyn_cast<clang::BinaryOperator>(written)) {
      self(self, builtin->getLHS());
      self(self, builtin->getRHS());
    } else {
      for (const clang::Expr* side : llvm::cast<clang::CallExpr>(written)->arguments())
        self(self, side);
    }
  };
  number_elements(number_elements, expr);
  Code text;
  {
    const Element element(*this, expr, {});
    text = lower_node(expr, mode);
  }
  syntax_.entered.pop_back();
  return text.starts_with('{') ? text : as_postfix(text);
}

// `c ? a : b`, `c && a` or `c || a`. The statements of each arm run under an `if`, and the rest
// tests the condition again.
Code Expressions::lower_branches(const clang::Expr* expr, Mode mode) {
  const auto operands = operands_of(expr).list;
  const auto* logical = dyn_cast<clang::BinaryOperator>(expr);
  std::vector<Value> values;
  {
    const Element element(*this, operands[0].expr, {});
    values.push_back({operands[0], pin_condition(operands[0].expr, {.held = true}), true});
  }
  step::Branch branch{.condition = {values[0].code, source_of(operands[0].expr)},
                      .is_negated = logical != nullptr && logical->getOpcode() == clang::BO_LOr,
                      .then = {},
                      .is_written = false};
  const unsigned line = steps_->line();
  for (const Operand& arm : llvm::drop_begin(operands)) {
    const Element element(*this, arm.expr, {});
    step::Block block = steps_->block(
        [&] { values.push_back({arm, lower(arm.expr, mode), needs_work(arm, mode)}); });
    if (branch.then.steps.empty()) {
      branch.is_negated = branch.is_negated != block.steps.empty();
      branch.then = std::move(block);
    } else if (!block.steps.empty()) {
      branch.otherwise = std::move(block);
    }
  }
  if (!branch.then.steps.empty()) steps_->add_at(line, std::move(branch));
  return rebuild(expr, values);
}

Code Expressions::lower_operand(const Operand& operand, Mode mode) {
  if (!mode.held || !is_discarded_object(operand)) return lower(operand.expr, mode);
  return make_temporary(names_->numbered("temporary"), operand.expr->getType(), operand.expr, mode)
      .lvalue;
}

// An operand that stays in the rest is evaluated after the statements of those that follow it,
// and, unless the language fixes the order, whenever the compiler likes.
bool Expressions::should_pin(const Operands& operands, std::size_t index, Mode mode,
                             bool by_address) {
  const clang::ASTContext& context = source_->context;
  const bool has_effects = operands.list[index].expr->HasSideEffects(context);
  return mode.pins_all ||
         llvm::any_of(llvm::drop_begin(operands.list, index + 1), [&](const Operand& later) {
           if (by_address && later.role == Role::argument && is_built_in_place(later.expr))
             return true;
           if (isa<clang::CXXDefaultArgExpr>(later.expr)) {
             return mode.held && traits(llvm::cast<clang::CXXDefaultArgExpr>(later.expr)->getExpr())
                                     .has_temporary;
           }
           if (!syntax_.is_written(later.expr) || is_stable(later.expr, context)) return false;
           return needs_work(later, mode) ||
                  (!operands.is_sequenced && (has_effects || later.expr->HasSideEffects(context)));
         });
}

std::vector<Expressions::Value> Expressions::lower_operands(const clang::Expr* expr, Mode mode,
                                                            bool by_address) {
  const Operands operands = operands_of(expr);
  const bool spells_defaults =
      by_address || (mode.held && llvm::any_of(operands.list, [&](const Operand& operand) {
                       return has_lasting_default(operand, expr);
                     }));
  const auto suspends = [&](const Operand& operand) { return source_->has_await(operand.expr); };
  std::vector<Value> values;
  for (const auto& [index, operand] : llvm::enumerate(operands.list)) {
    const Element element(*this, operand.expr, values);
    Value value{.operand = operand, .is_changed = true, .expansion = element.expansion};
    const auto later = llvm::drop_begin(operands.list, index + 1);
    const Mode inner{.held = mode.held, .is_inline = mode.is_inline};
    if (isa<clang::CXXDefaultArgExpr>(operand.expr)) {
      if (spells_defaults) value.code = lower_default(operand, inner, by_address);
      value.is_changed = spells_defaults;
    } else if (!syntax_.is_written(operand.expr) ||
               (is_stable(operand.expr, source_->context) && !needs_work(operand.expr, {}))) {
      value.code = lower(operand.expr, {});
      value.is_changed = false;
    } else if (by_address && operand.role == Role::argument && is_built_in_place(operand.expr)) {
      value.code = make_temporary(names_->numbered("argument"),
                                  operand.expr->getType().getUnqualifiedType(), operand.expr, inner)
                       .lvalue;
    } else if (const bool is_wanted =
                   !mode.is_inline && should_pin(operands, index, mode, by_address);
               llvm::any_of(later, suspends) || mode.pins_all ||
               (is_wanted && (operand.role == Role::discarded || can_pin(operand.expr) ||
                              (by_address && operand.role == Role::callee))) ||
               (by_address && operand.role == Role::callee)) {
      value.code = pin(operand);
    } else {
      if (is_wanted && !operands.is_sequenced && suspends(operand) &&
          llvm::any_of(later, [&](const Operand& next) {
            return syntax_.is_written(next.expr) && next.expr->HasSideEffects(source_->context);
          })) {
        refuse(operand.expr->getBeginLoc(),
               "this argument would have to be moved for the next ones to be evaluated after it; "
               "give them names first");
      }
      value.is_changed = needs_work(operand, inner);
      value.code = lower_operand(operand, inner);
      mode.is_inline = true;
    }
    values.push_back(std::move(value));
  }
  return values;
}

std::vector<CodeEdit> Expressions::edits_for(const clang::Expr* expr,
                                             const std::vector<Value>& values) {
  std::vector<CodeEdit> edits;
  Code defaults;
  for (const Value& value : values) {
    if (isa<clang::CXXDefaultArgExpr>(value.operand.expr)) {
      if (value.is_changed)
        defaults +=
            (&value == values.data() || (&value)[-1].operand.role == Role::callee ? "" : ", ") +
            value.code;
    } else if (!value.expansion) {
      if (!value.is_changed) continue;
      // A list that is now an expression has lost the braces that were also the constructor's.
      const auto* construct = dyn_cast<clang::CXXConstructExpr>(expr);
      const bool lost_braces = construct != nullptr && construct->isStdInitListInitialization() &&
                               value.operand.position == 0 &&
                               !syntax_.is_bracketed(shown(value.operand.expr));
      edits.push_back(
          {syntax_.span(value.operand.expr), lost_braces ? "{" + value.code + "}" : value.code});
    } else if (value.is_changed && llvm::none_of(edits, [&](const CodeEdit& edit) {
                 return edit.span == *value.expansion;
               })) {
      std::vector<Code> elements;
      for (const Value& each : values) {
        if (each.expansion == value.expansion) elements.push_back(each.code);
      }
      edits.push_back({*value.expansion, join(elements, ", ")});
    }
  }
  if (!defaults.empty()) {
    const unsigned last = syntax_.span(expr).last;
    if (syntax_.unwrap(expr) != nullptr || !syntax_.is_written(expr) ||
        llvm::any_of(edits, [&](const CodeEdit& edit) { return edit.span.contains(last); })) {
      refuse(expr->getExprLoc(), "a default argument of this implicit call makes a temporary");
    }
    edits.push_back({{last, last}, defaults + source_->tokens.spelling(last)});
  }
  return edits;
}

Code Expressions::rebuild(const clang::Expr* expr, const std::vector<Value>& values) {
  if (syntax_.unwrap(expr) != nullptr) {
    if (values.size() > 1) edits_for(expr, values);
    return values.front().code;
  }
  const auto* binary = dyn_cast<clang::BinaryOperator>(expr);
  if (binary != nullptr && binary->isCommaOp() && values[0].code.empty()) return values[1].code;
  const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(expr);
  if (call != nullptr && call->getOperator() == clang::OO_Arrow) {
    return as_postfix(values[0].code) + ".operator->()";
  }
  if (const Survey::Fold* fold = syntax_.fold_with_operator(expr)) {
    const unsigned beside =
        fold->pattern.first > fold->ellipsis ? fold->ellipsis + 1 : fold->ellipsis - 1;
    const bool is_reversed = binary != nullptr ? binary->isAssignmentOp() : call->isAssignmentOp();
    return "(" + values[is_reversed ? 1 : 0].code + " " + source_->tokens.spelling(beside) + " " +
           values[is_reversed ? 0 : 1].code + ")";
  }
  return copier_->copy(syntax_.span(expr), edits_for(expr, values));
}

}  // namespace galpi::tool
