#pragma once

#include <string>
#include <utility>

#include "check/findings.hpp"
#include "check/syntax.hpp"
#include "check/types.hpp"

namespace galpi::tool::check {

/// Storage that an expression designates, or that its value refers to.
struct Loan {
  enum class Of {
    temporary,
    variable,  ///< A local or a by-value parameter of `owner`.
    capture,   ///< A copy in the closure of the lambda `owner`.
    // These stand for something of the caller's, and are replaced at each call of `owner`.
    argument,           ///< What the reference parameter `variable` is bound to.
    argument_contents,  ///< What the value of the parameter `variable` refers to.
    object,             ///< `*this`.
    object_contents,    ///< What the members of `*this` refer to.
  };

  Of of;
  const Expr* site;  ///< Where it is borrowed.
  const FunctionDecl* owner;
  const ValueDecl* variable = nullptr;
  bool by_coroutine = false;  ///< The borrower is a coroutine, or will start one.
};

using Loans = SmallVector<Loan, 2>;

inline Loans operator+(Loans left, const Loans& right) {
  for (const Loan& loan : right) {
    const auto same = [&](const Loan& other) {
      return loan.of == other.of && loan.variable == other.variable && loan.site == other.site &&
             loan.by_coroutine == other.by_coroutine;
    };
    if (llvm::none_of(left, same)) left.push_back(loan);
  }
  return left;
}

inline Loans lent_to_coroutine(Loans loans) {
  for (Loan& loan : loans) loan.by_coroutine = true;
  return loans;
}

inline bool is_closure(const Loan& loan) {
  const CXXRecordDecl* record =
      class_of(loan.variable != nullptr ? loan.variable->getType() : loan.site->getType());
  return record != nullptr && record->isLambda();
}

inline bool is_owner(const Loan& loan) {
  return loan.variable != nullptr && is_smart_pointer(loan.variable->getType());
}

inline std::string describe(const Loan& loan) {
  if (loan.of == Loan::Of::temporary) {
    return is_closure(loan) ? "the captures of a temporary lambda" : "a temporary";
  }
  // The hidden variable of a range-for or a structured binding.
  if (loan.variable->isImplicit() || name_of(loan.variable).empty()) return "an unnamed local";
  if (loan.of == Loan::Of::capture) return "the capture " + quoted(loan.variable);
  if (is_owner(loan)) return "the object that " + quoted(loan.variable) + " owns";
  if (is_closure(loan)) return "the captures of the lambda " + quoted(loan.variable);
  return (isa<ParmVarDecl>(loan.variable) ? "the parameter " : "the local ") +
         quoted(loan.variable);
}

/// A finding at the place where `loan` is made, or else at `statement`.
inline Finding finding_about(const Loan& loan, const Outline& outline, const Expr* statement,
                             Rule rule, std::string message, std::string remedy) {
  // A default argument is written elsewhere.
  const bool is_here = outline.has(loan.site) || loan.of != Loan::Of::temporary;
  const SourceLocation where = loan.site->getBeginLoc();
  Finding finding{rule, is_here && where.isValid() ? where : statement->getBeginLoc(),
                  std::move(message), std::move(remedy)};
  if (loan.variable != nullptr) {
    finding.related = loan.variable->getLocation();
    finding.related_message = "it is declared here";
  }
  return finding;
}

/// The finding that `borrower` outlives a temporary.
inline Finding temporary_finding(const Loan& loan, const Outline& outline, const Expr* statement,
                                 const std::string& borrower) {
  return finding_about(
      loan, outline, statement, Rule::dangling,
      borrower + " refers to " + describe(loan) + ", which will be gone after this statement",
      is_closure(loan) ? "pass the values as parameters, or give the lambda itself to a builder "
                         "instead of calling it"
                       : "make the coroutine take an owning type by value, or await it in the "
                         "same expression");
}

/// An assignment, or an insertion into a standard container.
struct Store {
  const Expr* target = nullptr;
  SmallVector<const Expr*, 2> values;
  bool replaces = false;

  explicit Store(const Stmt* node) {
    const Call call(node);
    if (const auto* binary = dyn_cast<BinaryOperator>(node)) {
      if (binary->getOpcode() != BO_Assign) return;
      target = binary->getLHS();
      values = {binary->getRHS()};
      replaces = true;
    } else if (call.callee != nullptr && call.object != nullptr) {
      replaces = call.callee->getOverloadedOperator() == OO_Equal;
      if (replaces ||
          (is_std(call.callee) && name_holds(call.callee, {"push", "emplace", "insert"}))) {
        target = call.object;
        values.assign(call.arguments.begin(), call.arguments.end());
      }
    }
  }

  /// The variable or member that is, or has as an element, the target.
  [[nodiscard]] const ValueDecl* holder() const {
    const Expr* whole = target;
    while (whole != nullptr) {
      whole = whole->IgnoreParenImpCasts();
      const auto* member = dyn_cast<MemberExpr>(whole);
      if (const auto* element = dyn_cast<ArraySubscriptExpr>(whole)) {
        whole = element->getBase();
      } else if (member != nullptr && !member->isArrow()) {
        whole = member->getBase();
      } else if (Call(whole).object != nullptr) {
        whole = Call(whole).object;
      } else {
        break;
      }
    }
    return named_by(whole);
  }
};

/// Whether `node` is a suspension that may really suspend.
inline bool can_suspend(const Stmt* node) {
  const auto* suspension = dyn_cast<CoroutineSuspendExpr>(node);
  return is_suspension(node) &&
         (suspension == nullptr || !is_always_ready(suspension->getCommonExpr()->getType()));
}

/// Whether the coroutine can reach `node` after its call has returned.
inline bool runs_later(const Outline& coroutine, const Stmt* node) {
  if (start_of(coroutine.function()) != Start::eager) return true;
  const Stmt* first = find_in(coroutine.function()->getBody(), can_suspend);
  if (first == nullptr) return false;
  for (const Stmt* outer = node; outer != nullptr; outer = coroutine.parent(outer)) {
    if (is_loop(outer) && find_in(outer, can_suspend)) return true;
  }
  return coroutine.precedes(first, node);
}

inline bool uses_later(const Outline& coroutine, llvm::function_ref<bool(const Stmt*)> is_use) {
  return llvm::any_of(coroutine.nodes(), [&](const Stmt* node) {
    return is_use(node) && runs_later(coroutine, node);
  });
}

inline bool uses_object(const Stmt* node) {
  const auto* name = dyn_cast<DeclRefExpr>(node);
  return isa<CXXThisExpr>(node) || (name != nullptr && name->refersToEnclosingVariableOrCapture());
}

}  // namespace galpi::tool::check
