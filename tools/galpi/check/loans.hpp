#pragma once

#include <utility>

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

/// Whether the coroutine can reach a node that satisfies `is_use` after its call has returned.
inline bool uses_later(const Outline& coroutine, llvm::function_ref<bool(const Stmt*)> is_use) {
  const bool eager = starts_eagerly(coroutine.function()->getReturnType());
  const Stmt* first = suspension_in(coroutine.function()->getBody());
  return llvm::any_of(coroutine.nodes(), [&](const Stmt* node) {
    if (!is_use(node)) return false;
    if (!eager || (first != nullptr && coroutine.precedes(first, node))) return true;
    for (const Stmt* outer = node; outer != nullptr; outer = coroutine.parent(outer)) {
      if (isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(outer) && suspension_in(outer)) {
        return true;
      }
    }
    return false;
  });
}

inline bool uses_object(const Stmt* node) {
  const auto* name = dyn_cast<DeclRefExpr>(node);
  return isa<CXXThisExpr>(node) || (name != nullptr && name->refersToEnclosingVariableOrCapture());
}

}  // namespace galpi::tool::check
