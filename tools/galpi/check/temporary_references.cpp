#include "check/fix_its.hpp"
#include "check/paths.hpp"
#include "check/rules.hpp"
#include "check/tracer.hpp"

namespace galpi::tool::check {
namespace {

// Whether `variable` is read, as `value` left it, where a suspension is part of the story.
bool is_used_across_a_wait(const VarDecl* variable, const Stmt* value, const Outline& outline) {
  const bool value_waits = suspension_in(value) != nullptr;
  return llvm::any_of(outline.nodes(), [&](const Stmt* use) {
    return is_use_of(use, variable) && outline.precedes(value, use) &&
           !is_renewed(variable, value, use, outline) &&
           (value_waits || suspension_between(value, use, outline));
  });
}

void check_value(const VarDecl* variable, const Expr* value, const Outline& outline, Tracer& tracer,
                 Findings& findings) {
  const Function in = outline.function();
  const bool is_reference = variable->getType()->isReferenceType();
  if (value == nullptr || !(is_reference || is_view(variable->getType()))) return;
  // From C++23 on, a range-for keeps every temporary of its range.
  if (variable->isImplicit() && in->getASTContext().getLangOpts().CPlusPlus23) return;
  for (const Loan& loan : is_reference ? tracer.storage(value, in) : tracer.contents(value, in)) {
    if (loan.of != Loan::Of::temporary || loan.by_coroutine ||
        !is_used_across_a_wait(variable, value, outline)) {
      continue;
    }
    const std::string name = name_of(variable).empty() ? "the binding"
                             : variable->isImplicit()  ? "the loop"
                                                       : quoted(variable);
    findings.push_back(finding_about(
        loan, outline, value, Rule::dangling,
        name + " refers into " +
            (isa<CoawaitExpr>(loan.site) ? "the temporary that is awaited" : "a temporary") +
            ", which will be gone after this expression",
        "keep the value itself in a variable, and not a reference or a view of it"));
    if (is_reference && bare(value) == loan.site) findings.back().fix = hold_by_value(variable);
  }
}

}  // namespace

void check_references_to_temporaries(Unit& unit) {
  Tracer tracer(unit.outlines);
  for (const Function function : unit.compiled) {
    if (!is_coroutine(function)) continue;
    const Outline& outline = unit.outlines.of(function);
    for (const auto& [variable, declaration] : outline.locals()) {
      check_value(variable, variable->getInit(), outline, tracer, unit.findings);
    }
    for (const Stmt* node : outline.nodes()) {
      const Store store(node);
      const ValueDecl* target = store.replaces ? named_by(store.target) : nullptr;
      if (is_local_of(target, function) && !store.values.empty()) {
        check_value(cast<VarDecl>(target), store.values.front(), outline, tracer, unit.findings);
      }
    }
  }
}

}  // namespace galpi::tool::check
