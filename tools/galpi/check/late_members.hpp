#pragma once

#include "check/loans.hpp"
#include "check/syntax.hpp"

// Members are destroyed last to first, so one that follows a scope goes before the children end.

namespace galpi::tool::check {

/// The member of `*this` that `node` names, or null.
inline const ValueDecl* own_member(const Stmt* node) {
  const auto* member = dyn_cast_or_null<MemberExpr>(node);
  return member != nullptr && isa<CXXThisExpr>(bare(member->getBase())) ? member->getMemberDecl()
                                                                        : nullptr;
}

/// Whether the class of `scope` leaves the ending of its children to the scope's destructor.
inline bool ends_in_destructor(const FieldDecl* scope) {
  const auto ends_children = [&](const CXXMethodDecl* method) {
    if (isa<CXXDestructorDecl>(method) && method->isUserProvided()) return true;
    return mentions(method->getBody(), scope) &&
           calls(method->getBody(), {"join", "cancel_and_join", "join_blocking"});
  };
  return !scope->getType()->isReferenceType() &&
         is_galpi(class_of(scope->getType()), {"CoroutineScope"}) &&
         llvm::none_of(cast<CXXRecordDecl>(scope->getParent())->methods(), ends_children);
}

/// A member that is destroyed before `scope`, and that `root` or a method that it calls uses.
inline const FieldDecl* member_after(const FieldDecl* scope, const Stmt* root, int depth = 3) {
  const FieldDecl* found = nullptr;
  find_in(root, [&](const Stmt* node) {
    const ValueDecl* member = own_member(node);
    if (const auto* lambda = dyn_cast<LambdaExpr>(node)) {
      found = member_after(scope, lambda->getBody(), depth);
    } else if (const auto* method = dyn_cast_or_null<CXXMethodDecl>(member); method && depth > 0) {
      found = member_after(scope, method->getBody(), depth - 1);
    } else if (const auto* field = dyn_cast_or_null<FieldDecl>(member);
               field != nullptr && field->getParent() == scope->getParent() &&
               field->getFieldIndex() > scope->getFieldIndex() &&
               field->getType().isDestructedType() != QualType::DK_none) {
      found = field;
    }
    return found != nullptr;
  });
  return found;
}

/// Reports a child of the member `scope` that reaches a later member through `loan`.
inline void check_member_order(const Expr* scope, const Loan& loan, const Outline& outline,
                               Findings& findings) {
  const auto* field = dyn_cast_or_null<FieldDecl>(own_member(bare(scope)));
  if (field == nullptr || !isa<CXXThisExpr>(loan.site) || !ends_in_destructor(field)) return;
  const Stmt* borrower = outline.consumer(loan.site);
  const FieldDecl* late = member_after(field, borrower);
  if (late == nullptr) return;
  findings.push_back({Rule::child_borrow, borrower->getBeginLoc(),
                      "the child uses the member " + quoted(late) + ", which is destroyed before " +
                          quoted(field) + " has ended its children",
                      "declare " + quoted(field) + " last in its class", late->getLocation(),
                      "it is declared here"});
}

}  // namespace galpi::tool::check
