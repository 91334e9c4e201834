#pragma once

#include "check/findings.hpp"
#include "check/syntax.hpp"

namespace galpi::tool::check {

/// Finds the correct C++ that GCC's coroutines get wrong.
class GccFaults {
 public:
  GccFaults(const Outline& coroutine, Findings& findings)
      : outline_(coroutine), findings_(findings) {}

  void check() {
    const bool has_local = has_local_declaration();
    for (const Stmt* node : outline_.nodes()) {
      check_conditional(node);
      if (isa<Expr>(node) && outline_.full_expression(node) == node && suspension_in(node)) {
        check_temporaries(node);
      }
      if (const Stmt* suspension = has_local ? nullptr : suspension_in(condition_of(node))) {
        findings_.push_back({Rule::gcc12_condition, suspension->getBeginLoc(),
                             "GCC 12.2 miscompiles a suspension in a condition when the coroutine "
                             "has no local variable",
                             "store the result in a local variable, and test that"});
      }
    }
  }

 private:
  // Any declaration will do, and to GCC a closure type and a capture are declarations.
  [[nodiscard]] bool has_local_declaration() const {
    const FunctionDecl* function = outline_.function();
    return (is_lambda(function) && class_of(function)->capture_size() > 0) ||
           llvm::any_of(outline_.nodes(), [](const Stmt* node) {
             const auto* handler = dyn_cast<CXXCatchStmt>(node);
             return isa<DeclStmt, LambdaExpr>(node) || (handler && handler->getExceptionDecl());
           });
  }

  void check_conditional(const Stmt* node) {
    const Stmt* suspension = nullptr;
    std::string spelling = "?:";
    if (const auto* choice = dyn_cast<ConditionalOperator>(node)) {
      suspension = suspension_in(choice->getTrueExpr());
      if (suspension == nullptr) suspension = suspension_in(choice->getFalseExpr());
    } else if (const auto* logic = dyn_cast<BinaryOperator>(node); logic && logic->isLogicalOp()) {
      suspension = suspension_in(logic->getRHS());
      spelling = logic->getOpcodeStr();
    }
    if (suspension == nullptr || becomes_branch(node)) return;
    findings_.push_back({Rule::gcc_conditional, suspension->getBeginLoc(),
                         "GCC runs this suspension even when '" + spelling + "' should skip it",
                         "choose with an if statement, or first store the result of '" + spelling +
                             "' in a variable of the same type"});
  }

  // GCC turns ?:, && and || into a branch only at the top of a statement, an initialiser, a
  // built-in assignment or the condition of an if or a switch. Anywhere else it hoists the
  // suspensions out of them.
  [[nodiscard]] bool becomes_branch(const Stmt* conditional) const {
    const bool is_choice = isa<ConditionalOperator>(conditional);
    bool needs_declaration = false;
    for (const Stmt* node = conditional;; node = outline_.parent(node)) {
      const Stmt* outer = outline_.parent(node);
      if (outer == nullptr || isa<DeclStmt>(outer)) return true;
      if (!isa<Expr>(outer)) {
        return !needs_declaration && !isa<CoreturnStmt>(outer) &&
               (isa<IfStmt, SwitchStmt>(outer) || condition_of(outer) != node);
      }
      if (const auto* cast = dyn_cast<CastExpr>(outer)) {
        const CastKind kind = cast->getCastKind();
        if (kind == CK_NoOp || kind == CK_LValueToRValue || kind == CK_ToVoid) continue;
        // In an initialiser, an arithmetic conversion is moved into the arms.
        if (!is_choice || !cast->getType()->isArithmeticType() ||
            cast->getType()->isBooleanType()) {
          return false;
        }
        needs_declaration = true;
      } else if (isa<InitListExpr, ParenListExpr>(outer)) {
        needs_declaration = true;
      } else if (const auto* binary = dyn_cast<BinaryOperator>(outer)) {
        if (needs_declaration) return false;
        if (binary->getOpcode() == BO_Assign)
          return binary->getRHS() == node && is_statement(binary);
        if (!(binary->isCommaOp() ? is_choice : continues_logic(binary, node))) return false;
      } else if (const auto* unary = dyn_cast<UnaryOperator>(outer)) {
        if (unary->getOpcode() != UO_LNot) return false;
      } else if (!isa<ParenExpr, FullExpr, CXXBindTemporaryExpr, MaterializeTemporaryExpr,
                      ConditionalOperator>(outer)) {
        return false;
      }
    }
  }

  static bool continues_logic(const BinaryOperator* outer, const Stmt* operand) {
    if (!outer->isLogicalOp()) return false;
    if (outer->getRHS() == operand) return true;
    const auto* inner = dyn_cast<BinaryOperator>(outer->getLHS()->IgnoreParenImpCasts());
    return inner != nullptr && inner->getOpcode() == outer->getOpcode() &&
           suspension_in(outer->getRHS()) != nullptr;
  }

  [[nodiscard]] bool is_statement(const Expr* expr) const {
    const auto* full = cast<Expr>(outline_.full_expression(expr));
    const Stmt* outer = outline_.parent(full);
    return full->IgnoreImplicit()->IgnoreParens() == expr && outer != nullptr &&
           !isa<DeclStmt, CoreturnStmt>(outer) && condition_of(outer) != full;
  }

  static bool breaks_if_bit_copied(const Stmt* node) {
    const auto* value = dyn_cast<Expr>(node);
    if (value == nullptr || !value->isPRValue() || value->getType().isNull()) return false;
    const CXXRecordDecl* record =
        value->getType()->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
    if (record == nullptr || !record->hasDefinition() || record->isDependentContext()) return false;
    // An allocator or a tag has nothing to corrupt.
    if (record->isEmpty() && (is_std(record) || record->hasTrivialDestructor())) return false;
    return (record->hasNonTrivialDestructor() || record->hasNonTrivialCopyConstructor() ||
            record->hasNonTrivialMoveConstructor());
  }

  // `node` is in a full-expression that suspends.
  void check_temporaries(const Stmt* node) {
    const auto report = [&](const char* message, const char* remedy) {
      findings_.push_back({Rule::gcc12_temporary, node->getBeginLoc(), message, remedy});
    };
    const auto parts = parts_of(node);
    const auto* list = dyn_cast<InitListExpr>(node);
    const bool is_aggregate = isa<CXXParenListInitExpr>(node) ||
                              (list != nullptr && list->isSemanticForm() && !list->isTransparent());
    if (isa<CXXStdInitializerListExpr>(node)) {
      findings_.push_back({Rule::gcc12_list, node->getBeginLoc(),
                           "GCC 12 cannot compile an initializer list in an expression that "
                           "suspends, nor can GCC 13 if its elements are of class type",
                           "build the container in a statement that does not suspend"});
    } else if (isa<LambdaExpr>(node) && llvm::any_of(parts, breaks_if_bit_copied)) {
      report("GCC 12 corrupts the by-value captures of a lambda in an expression that suspends",
             "capture by reference, or name the lambda in an earlier statement");
    } else if (is_aggregate && llvm::any_of(parts, breaks_if_bit_copied)) {
      report("GCC 12 corrupts the members of an aggregate built in an expression that suspends",
             "build it in a statement that does not suspend, or give its type a constructor");
    } else if (isa<ConditionalOperator>(node) && breaks_if_bit_copied(node)) {
      report("GCC 12 corrupts the object that '?:' gives in an expression that suspends",
             "choose with an if statement");
    } else {
      for (const Stmt* part : parts) check_temporaries(part);
    }
  }

  const Outline& outline_;
  Findings& findings_;
};

}  // namespace galpi::tool::check
