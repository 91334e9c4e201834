#include <map>
#include <vector>

#include "check/rules.hpp"
#include "check/tracer.hpp"
#include "check/waits.hpp"

namespace galpi::tool::check {
namespace {

/// A call after which a coroutine runs on by itself.
struct Detachment {
  const Expr* site;
  Loans borrowed;
  bool has_handle = false;  ///< The caller keeps something through which it can wait.
};

class DetachedCheck {
 public:
  explicit DetachedCheck(Unit& unit) : unit_(unit), tracer_(unit.outlines) {}

  void check(Function function) {
    const Outline& outline = unit_.outlines.of(function);
    for (const Detachment& each : detachments_of(function)) {
      for (Loan loan : each.borrowed) {
        if (loan.of == Loan::Of::temporary) {
          unit_.findings.push_back(
              temporary_finding(loan, outline, each.site, "the started coroutine"));
        } else if (loan.of == Loan::Of::object && leaves_object_unowned(each, outline)) {
          unit_.findings.push_back(
              {Rule::dangling, each.site->getBeginLoc(),
               "the started coroutine uses this object, and holds no reference to it: the last "
               "shared owner may let it go",
               "start a lambda that captures self = shared_from_this()"});
        } else if (dies_first(loan, each, outline)) {
          if (!outline.contains(each.site, loan.site)) loan.site = each.site;
          unit_.findings.push_back(
              finding_about(loan, outline, each.site, Rule::dangling,
                            "the started coroutine refers to " + describe(loan) +
                                ", which can be gone while it runs: nothing waits for it",
                            "await the coroutine, or let it own what it uses: pass a copy or a "
                            "shared_ptr as a parameter"));
        }
      }
    }
  }

 private:
  bool leaves_object_unowned(const Detachment& detachment, const Outline& outline) {
    Function method = outline.function();
    while (is_lambda(method)) method = function_around(class_of(method));
    // A spawner that is an object may be a member, which ends its work in its destructor.
    const Call call(detachment.site);
    return member_named(class_of(method), "shared_from_this") != nullptr &&
           !isa<CXXConstructorDecl>(method) && is_spawner(call.callee) && call.object == nullptr &&
           !detachment.has_handle && !may_keep_owner(detachment.site) &&
           !waits_.is_waited_for(detachment.site, outline.function()->getBody(), outline);
  }

  bool dies_first(const Loan& loan, const Detachment& detachment, const Outline& outline) {
    const Function in = outline.function();
    if (loan.of != Loan::Of::variable || loan.owner != in || detachment.has_handle) return false;
    const Stmt* life = outline.block_of(loan.variable);
    if (in->isMain() && life == in->getBody()) return false;
    // A spawner that goes first may wait for its work, or cancel it, in its destructor.
    const ValueDecl* spawner = named_by(Call(detachment.site).object);
    if (is_spawner(Call(detachment.site).callee) && is_local_of(spawner, in) &&
        !is_task(spawner->getType()) && !(spawner->getLocation() < loan.variable->getLocation())) {
      return false;
    }
    return !waits_.is_waited_for(detachment.site, life, outline) &&
           !waits_.joins_loop_thread(detachment.site, loan.variable, outline);
  }

  [[nodiscard]] bool is_spawner(Function callee) const {
    if (is_listed(callee, unit_.configuration.spawning)) return true;
    if (is_within(callee, {"galpi"})) return name_of(callee).starts_with("start_coroutine");
    return !is_std(callee) && has_word(callee, {"spawn", "detach", "detached"});
  }

  Loans given_to_spawner(const Call& call, Function in) {
    Loans loans;
    for (const Expr* argument : call.arguments) loans = loans + tracer_.contents(argument, in);
    if (call.object != nullptr && is_task(call.object->getType())) {
      loans = loans + tracer_.contents(call.object, in);
    }
    // By its name alone, a function is known to keep only coroutines.
    if (!is_listed(call.callee, unit_.configuration.spawning)) {
      llvm::erase_if(loans, [](const Loan& loan) { return !loan.by_coroutine; });
    }
    return loans;
  }

  static bool is_dropped(const Expr* site, const Outline& outline) {
    const auto* cast = dyn_cast_or_null<ExplicitCastExpr>(outline.consumer(site));
    return outline.is_discarded(site) || (cast != nullptr && cast->getType()->isVoidType());
  }

  static bool is_never_used(const Expr* site, const Outline& outline) {
    const auto* declaration = dyn_cast_or_null<DeclStmt>(outline.consumer(site));
    return declaration != nullptr && declaration->isSingleDecl() &&
           !declaration->getSingleDecl()->isReferenced();
  }

  const std::vector<Detachment>& detachments_of(Function function) {
    // The empty entry ends a recursion.
    const auto [entry, is_new] = detachments_.try_emplace(function);
    if (!is_new) return entry->second;
    const Outline& outline = unit_.outlines.of(function);
    std::vector<Detachment> found;
    for (const Stmt* node : outline.nodes()) {
      const auto* site = dyn_cast<CallExpr>(node);
      const Function callee = Call(site).callee;
      if (callee == nullptr || suspension_in(outline.full_expression(site)) != nullptr) continue;
      const Function definition = definition_of(callee);
      const bool dropped = is_dropped(site, outline);
      if (is_coroutine(definition)) {
        // A result that is used, and the temporaries of one that is stored, are another rule's.
        if (dropped && outlives_its_result(definition)) {
          found.push_back({site, tracer_.result(site, function)});
        } else if (is_never_used(site, outline) && outlives_its_result(definition)) {
          found.push_back({site, tracer_.result(site, function)});
          llvm::erase_if(found.back().borrowed,
                         [](const Loan& loan) { return loan.of == Loan::Of::temporary; });
        }
      } else if (is_spawner(callee)) {
        if (waits_.is_waited_for(site, outline.full_expression(site), outline)) continue;
        found.push_back({site, given_to_spawner(Call(site), function), !dropped});
      } else if (definition != nullptr && !is_within(callee, {"std", "galpi", "asio"})) {
        found.push_back({site, passed_on_by(definition, site, function), !dropped});
        if (dropped && outlives_its_result(definition)) {
          found.back().borrowed = found.back().borrowed + tracer_.contents(site, function);
        }
      }
    }
    return entry->second = std::move(found);
  }

  // What the plain function `callee` lends, of its caller's, to the coroutines that it detaches.
  Loans passed_on_by(Function callee, const Expr* site, Function in) {
    if (waits_.drives_coroutines(site)) return {};
    Loans loans;
    for (const Detachment& inner : detachments_of(callee)) {
      if (inner.has_handle) continue;
      Loans borrowed = inner.borrowed;
      llvm::erase_if(borrowed, [&](const Loan& loan) { return loan.owner != callee; });
      loans = loans + tracer_.at_call(borrowed, callee, site, in);
    }
    return loans;
  }

  Unit& unit_;
  Tracer tracer_;
  Waits waits_;
  std::map<Function, std::vector<Detachment>> detachments_;
};

}  // namespace

void check_detached_coroutines(Unit& unit) {
  DetachedCheck check(unit);
  for (const Function function : unit.compiled) check.check(function);
}

}  // namespace galpi::tool::check
