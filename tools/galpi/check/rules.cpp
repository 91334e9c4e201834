#include "check/rules.hpp"

#include "check/catch_cleanup.hpp"
#include "check/gcc_faults.hpp"
#include "check/held_locks.hpp"

namespace galpi::tool::check {
namespace {

bool is_cancelled_by_destruction(Function coroutine, const Configuration& configuration) {
  const NamedDecl* task = returned_class(coroutine);
  // A project may know its task by an alias.
  const auto* alias = coroutine->getReturnType()->getAs<TypedefType>();
  const auto* written = coroutine->getReturnType()->getAs<TemplateSpecializationType>();
  return (is_named(task, {"Task"}) && is_within(task, {"galpi", "corral"})) ||
         is_listed(task, configuration.cancellable) ||
         (alias != nullptr && is_listed(alias->getDecl(), configuration.cancellable)) ||
         (written != nullptr &&
          is_listed(written->getTemplateName().getAsTemplateDecl(), configuration.cancellable));
}

}  // namespace

void apply_rules(Unit& unit, Sema& sema) {
  for (const Function function : unit.compiled) {
    for (const Stmt* node : unit.outlines.of(function).nodes()) {
      const auto* call = dyn_cast<CallExpr>(node);
      if (call != nullptr) complete_promise(call->getType(), call->getExprLoc(), sema);
    }
  }
  check_lifetimes(unit);
  check_detached_coroutines(unit);
  check_owners(unit);
  check_continuations(unit);
  check_callbacks(unit);
  check_references_to_temporaries(unit);
  check_stale_elements(unit);
  check_forgotten_awaits(unit);
  check_blocking_calls(unit);
  for (const Function function : unit.functions) {
    if (!is_coroutine(function)) continue;
    const Outline& coroutine = unit.outlines.of(function);
    HeldLocks(coroutine, unit.findings).check();
    GccFaults(coroutine, unit.findings).check();
    if (!is_cancelled_by_destruction(function, unit.configuration)) continue;
    check_catch_cleanup(coroutine, unit.findings);
    check_skipped_cleanup(coroutine, unit.findings);
    check_swallowed_cancellation(coroutine, unit.findings);
  }
}

}  // namespace galpi::tool::check
