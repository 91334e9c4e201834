#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/ScopeExit.h>

#include <map>
#include <utility>

#include "check/loans.hpp"
#include "check/shared_owners.hpp"

namespace galpi::tool::check {

/// Traces expressions back to the storage that they borrow, through variables, views, closures and
/// the functions whose bodies it can see. What it cannot follow borrows nothing.
///
/// `in` is always the function that the expression is written in.
class Tracer {
  using Of = Loan::Of;

 public:
  explicit Tracer(Outlines& outlines) : outlines_(outlines) {}

  /// The storage that the glvalue `expr` designates.
  Loans storage(const Expr* expr, Function in) {
    expr = expr->IgnoreParens();
    if (const auto* name = dyn_cast<DeclRefExpr>(expr)) return variable_storage(name, in);
    if (const auto* temporary = dyn_cast<MaterializeTemporaryExpr>(expr)) {
      const CXXRecordDecl* record = class_of(expr->getType());
      if (record != nullptr && record->hasDefinition() && record->isEmpty()) return {};
      const ValueDecl* keeper = temporary->getExtendingDecl();
      if (keeper == nullptr) return {{Of::temporary, expr, in}};
      if (temporary->getStorageDuration() != SD_Automatic) return {};
      return {{Of::variable, expr, function_around(keeper), keeper}};
    }
    if (const auto* member = dyn_cast<MemberExpr>(expr)) {
      if (!isa<FieldDecl>(member->getMemberDecl())) return {};
      return member->getMemberDecl()->getType()->isReferenceType()
                 ? object_contents(member->getBase(), in)
                 : object_storage(member->getBase(), in);
    }
    if (const auto* element = dyn_cast<ArraySubscriptExpr>(expr)) {
      return contents(element->getBase(), in);
    }
    if (const auto* unary = dyn_cast<UnaryOperator>(expr);
        unary && unary->getOpcode() == UO_Deref) {
      return contents(unary->getSubExpr(), in);
    }
    if (isa<CallExpr>(expr)) return expr->isGLValue() ? result(expr, in) : Loans();
    if (const auto* await = dyn_cast<CoawaitExpr>(expr)) {
      return gives_part_of_temporary(await) ? Loans{{Of::temporary, expr, in}} : Loans();
    }
    Loans loans;
    for (const Expr* source : sources_of(expr)) loans = loans + storage(source, in);
    return loans;
  }

  /// The storage that the value of `expr` refers to.
  Loans contents(const Expr* expr, Function in) {
    if (expr == nullptr || !can_borrow(expr->getType())) return {};
    expr = expr->IgnoreParens();
    if (const auto* name = dyn_cast<DeclRefExpr>(expr)) return variable_contents(name, in);
    if (isa<CXXThisExpr>(expr)) return {{Of::object, expr, in}};
    if (const auto* lambda = dyn_cast<LambdaExpr>(expr)) return captures(lambda, in);
    if (const auto* member = dyn_cast<MemberExpr>(expr)) {
      return object_contents(member->getBase(), in);
    }
    if (const auto* cast = dyn_cast<CastExpr>(expr);
        cast != nullptr && cast->getCastKind() == CK_ArrayToPointerDecay) {
      return storage(cast->getSubExpr(), in);
    }
    if (const auto* unary = dyn_cast<UnaryOperator>(expr)) {
      return unary->getOpcode() == UO_AddrOf ? storage(unary->getSubExpr(), in) : Loans();
    }
    if (const auto* list = dyn_cast<CXXStdInitializerListExpr>(expr)) {
      return bound(list->getSubExpr(), in);
    }
    if (isa<CallExpr, CXXConstructExpr>(expr)) {
      if (!expr->isGLValue()) return result(expr, in);
      const Call call(expr);
      if (is_cast(call)) return contents(call.arguments.front(), in);
      const bool is_element =
          is_std(call.callee) && call.object && !is_view(call.object->getType());
      return is_element ? object_contents(call.object, in) : Loans();
    }
    Loans loans;
    if (isa<InitListExpr, CXXParenListInitExpr>(expr)) {
      for (const Stmt* element : parts_of(expr)) loans = loans + bound(cast<Expr>(element), in);
    }
    for (const Expr* source : sources_of(expr)) loans = loans + contents(source, in);
    return loans;
  }

  /// What a parameter or a member that is initialised with `expr` refers to.
  Loans bound(const Expr* expr, Function in) {
    return (expr->isGLValue() ? storage(expr, in) : Loans()) + contents(expr, in);
  }

  /// The same pair of questions about an object, or about the target of a pointer.
  Loans object_storage(const Expr* object, Function in) {
    return object->getType()->isPointerType() ? contents(object, in) : storage(object, in);
  }
  Loans object_contents(const Expr* object, Function in) {
    if (isa<CXXThisExpr>(object->IgnoreParenImpCasts())) return {{Of::object_contents, object, in}};
    return object->getType()->isPointerType() ? Loans() : contents(object, in);
  }

  /// Restates loans that were found in the body of `callee` in the terms of the call `site`.
  Loans at_call(const Loans& inner, Function callee, const Expr* site, Function in) {
    const Call call(site);
    Loans loans;
    for (Loan loan : inner) {
      Loans outer;
      const bool of_object = loan.of == Of::object || loan.of == Of::object_contents;
      if (of_object ? is_lambda(callee) : loan.owner != callee) {
        loan.site = site;  // A lambda has reached it through a capture.
        outer = {loan};
      } else if (of_object || loan.of == Of::capture) {
        if (call.object == nullptr) continue;
        outer = loan.of == Of::object_contents ? object_contents(call.object, in)
                                               : object_storage(call.object, in);
      } else if (loan.of == Of::argument || loan.of == Of::argument_contents) {
        const unsigned index = cast<ParmVarDecl>(loan.variable)->getFunctionScopeIndex();
        if (index >= call.arguments.size()) continue;
        outer = loan.of == Of::argument ? storage(call.arguments[index], in)
                                        : contents(call.arguments[index], in);
      }
      loans = loans + (loan.by_coroutine ? lent_to_coroutine(outer) : outer);
    }
    return loans;
  }

  /// What the result of a call designates if it is a reference, and otherwise what it refers to.
  Loans result(const Expr* site, Function in) {
    const Call call(site);
    const auto* constructor = dyn_cast_or_null<CXXConstructorDecl>(call.callee);
    if (constructor != nullptr && constructor->isCopyOrMoveConstructor()) {
      return contents(call.arguments.front(), in);
    }
    const Function definition = definition_of(call.callee);
    if (is_coroutine(definition)) return coroutine_call(site, definition, in);
    if (is_within(call.callee, {"asio"}) && name_of(call.callee).starts_with("async_") &&
        is_task(site->getType())) {
      return asio_operation(call, in);
    }
    if (is_std(call.callee) || is_within(call.callee, {"asio"})) return library_call(site, in);
    if (is_within(call.callee, {"galpi"}) && !is_lambda(call.callee)) return galpi_call(site, in);
    if (definition != nullptr) return at_call(returned_by(definition), definition, site, in);
    const bool is_lazy = constructor == nullptr && site->isPRValue() && is_task(site->getType()) &&
                         start_of(site->getType()) != Start::eager;
    return is_lazy ? coroutine_call(site, nullptr, in) : Loans();
  }

 private:
  static bool is_cast(const Call& call) {
    return call.arguments.size() == 1 && is_std(call.callee, {"move", "forward", "as_const"});
  }

  // The operands whose storage or value `expr` merely passes on.
  static SmallVector<const Expr*, 2> sources_of(const Expr* expr) {
    if (const auto* cast = dyn_cast<CastExpr>(expr)) return {cast->getSubExpr()};
    if (const auto* full = dyn_cast<FullExpr>(expr)) return {full->getSubExpr()};
    if (const auto* bind = dyn_cast<CXXBindTemporaryExpr>(expr)) return {bind->getSubExpr()};
    if (const auto* made = dyn_cast<MaterializeTemporaryExpr>(expr)) return {made->getSubExpr()};
    if (const auto* fallback = dyn_cast<CXXDefaultArgExpr>(expr)) return {fallback->getExpr()};
    if (const auto* choice = dyn_cast<ConditionalOperator>(expr)) {
      return {choice->getTrueExpr(), choice->getFalseExpr()};
    }
    if (const auto* binary = dyn_cast<BinaryOperator>(expr)) {
      if (binary->isCommaOp()) return {binary->getRHS()};
      if (binary->isAdditiveOp()) return {binary->getLHS(), binary->getRHS()};
    }
    return {};
  }

  static const VarDecl* variable_of(const DeclRefExpr* name) {
    const ValueDecl* decl = name->getDecl();
    if (const auto* binding = dyn_cast<BindingDecl>(decl)) decl = binding->getDecomposedDecl();
    const auto* variable = dyn_cast_or_null<VarDecl>(decl);
    const bool is_local =
        variable != nullptr && variable->hasLocalStorage() && function_around(variable) != nullptr;
    return is_local ? variable : nullptr;
  }

  // An init-capture belongs to its lambda, but its initialiser is written outside.
  static Function writer_of(const VarDecl* variable) {
    const Function owner = function_around(variable);
    return variable->isInitCapture() && function_around(owner) ? function_around(owner) : owner;
  }

  // What is borrowed through a variable is borrowed where that is named. A temporary in its
  // initialiser has gone by then, and is reported where the variable is initialised.
  static Loans through(const DeclRefExpr* name, Loans loans) {
    llvm::erase_if(loans, [](const Loan& loan) { return loan.of == Of::temporary; });
    for (Loan& loan : loans) loan.site = name;
    return Loans() + loans;
  }

  Loans variable_storage(const DeclRefExpr* name, Function in) {
    const VarDecl* variable = variable_of(name);
    if (variable == nullptr) return {};
    for (Function lambda = in; is_lambda(lambda); lambda = function_around(lambda)) {
      for (const LambdaCapture& capture : class_of(lambda)->captures()) {
        if (capture.getCaptureKind() == LCK_ByCopy && capture.getCapturedVar() == name->getDecl()) {
          return {{Of::capture, name, lambda, name->getDecl()}};
        }
      }
    }
    const Function owner = function_around(variable);
    if (!variable->getType()->isReferenceType()) return {{Of::variable, name, owner, variable}};
    if (isa<ParmVarDecl>(variable)) return {{Of::argument, name, owner, variable}};
    if (!variable->hasInit() || !open_.insert(name).second) return {};
    const auto close = llvm::make_scope_exit([&] { open_.erase(name); });
    return through(name, storage(variable->getInit(), writer_of(variable)));
  }

  Loans variable_contents(const DeclRefExpr* name, Function in) {
    const VarDecl* variable = variable_of(name);
    if (variable == nullptr) return {};
    // The empty entry ends a cycle.
    if (const auto [known, is_new] = named_.try_emplace(name); !is_new) return known->second;
    Loans loans = isa<ParmVarDecl>(variable)
                      ? Loans{{Of::argument_contents, name, function_around(variable), variable}}
                      : contents(variable->getInit(), writer_of(variable));
    const Outline& outline = outlines_.of(in);
    for (const Stmt* node : outline.nodes()) {
      const Store store(node);
      if (store.holder() != variable || !outline.precedes(node, name)) continue;
      const Stmt* block = outline.parent(outline.full_expression(node));
      const bool always_runs =
          isa_and_nonnull<CompoundStmt>(block) && outline.contains(block, name);
      if (store.replaces && always_runs && named_by(store.target) == variable) loans.clear();
      for (const Expr* value : store.values) loans = loans + contents(value, in);
    }
    return named_[name] = through(name, loans);
  }

  Loans captures(const LambdaExpr* lambda, Function in) {
    Loans loans;
    for (const auto& [capture, value] : llvm::zip(lambda->captures(), lambda->capture_inits())) {
      if (value != nullptr && capture.getCaptureKind() != LCK_StarThis) {
        loans = loans + bound(value, in);
      }
    }
    return is_task(lambda->getCallOperator()->getReturnType()) ? lent_to_coroutine(loans) : loans;
  }

  // Without a definition, the coroutine is taken to use all that it is given.
  Loans coroutine_call(const Expr* site, Function definition, Function in) {
    const Call call(site);
    Loans loans;
    for (const auto& [index, argument] : llvm::enumerate(call.arguments)) {
      if (definition != nullptr && index < definition->getNumParams()) {
        const ParmVarDecl* parameter = definition->getParamDecl(index);
        const auto is_use = [&](const Stmt* node) { return named_by(node) == parameter; };
        if (!uses_later(outlines_.of(definition), is_use)) continue;
      }
      loans = loans + bound(argument, in);
    }
    if (call.object != nullptr &&
        (definition == nullptr || uses_later(outlines_.of(definition), uses_object))) {
      loans = loans + object_storage(call.object, in) + object_contents(call.object, in);
    }
    if (definition != nullptr && start_of(definition) == Start::eager) {
      loans = loans + at_call(kept_by(definition), definition, site, in);
    }
    return lent_to_coroutine(loans);
  }

  // What an eager coroutine needs later without naming it then: it has lent it to what it awaits,
  // or to one of its own locals.
  Loans kept_by(Function coroutine) {
    if (const auto [known, is_new] = returned_.try_emplace(coroutine); !is_new)
      return known->second;
    const Outline& outline = outlines_.of(coroutine);
    Loans loans;
    for (const Stmt* node : outline.nodes()) {
      if (const auto* await = dyn_cast<CoawaitExpr>(node); await && can_suspend(await)) {
        loans = loans + bound(await->getOperand(), coroutine);
      } else if (const auto* name = dyn_cast<DeclRefExpr>(node)) {
        const QualType type = name->getDecl()->getType();
        if ((type->isReferenceType() || is_view(type)) && runs_later(outline, name)) {
          loans = loans + bound(name, coroutine);
        }
      }
    }
    llvm::erase_if(loans, [&](const Loan& loan) {
      return loan.owner != coroutine || loan.of == Of::temporary;
    });
    return returned_[coroutine] = loans;
  }

  // galpi's builders, operations and flows own the bodies that they are given.
  Loans galpi_call(const Expr* site, Function in) {
    const Call call(site);
    if (site->isGLValue()) {
      return is_scope(site->getType()) && call.object ? object_storage(call.object, in) : Loans();
    }
    if (!is_within(class_of(site->getType()), {"galpi"})) return {};
    Loans loans;
    for (const Expr* argument : call.arguments) {
      if (class_of(argument->getType()) != nullptr && !is_view(argument->getType())) {
        loans = loans + contents(argument, in);
      }
    }
    return lent_to_coroutine(loans);
  }

  // It starts when it is awaited, and needs its socket and its buffers. It copies the rest.
  Loans asio_operation(const Call& call, Function in) {
    Loans loans = call.object != nullptr ? object_storage(call.object, in) : Loans();
    for (const Expr* argument : call.arguments) {
      const CXXRecordDecl* record = class_of(argument->getType());
      if (!is_within(record, {"asio"})) continue;
      if (is_view(argument->getType())) {
        loans = loans + contents(argument, in);
      } else if (argument->isLValue() && !argument->getType().isConstQualified() &&
                 has_word(record, {"socket", "stream", "streambuf", "descriptor"})) {
        loans = loans + storage(argument, in);
      }
    }
    return lent_to_coroutine(loans);
  }

  Loans library_call(const Expr* site, Function in) {
    const Call call(site);
    if (is_cast(call) || is_named(call.callee, {"ref", "cref", "addressof"})) {
      return call.arguments.empty() ? Loans() : storage(call.arguments.front(), in);
    }
    if (is_named(class_of(call.callee), {"function", "move_only_function"}) && call.object) {
      return is_task(site->getType()) && start_of(site->getType()) != Start::eager
                 ? coroutine_call(site, nullptr, in)
                 : Loans();
    }
    const bool points = site->isGLValue() || is_view(site->getType());
    if (call.object != nullptr) return points ? elements(call.object, in) : Loans();
    Loans loans;
    for (const Expr* argument : call.arguments) {
      if (const auto* list = dyn_cast<CXXStdInitializerListExpr>(argument->IgnoreImplicit())) {
        loans = loans + (points ? contents(list, in) : contents(list->getSubExpr(), in));
      } else if (points && (argument == call.arguments.front() || is_view(argument->getType()))) {
        // A range adaptor takes over a container that is an rvalue.
        const bool is_adopted = !argument->isLValue() && is_within(call.callee, {"ranges"});
        if (!is_adopted || is_view(argument->getType())) loans = loans + elements(argument, in);
      } else if (!site->isGLValue()) {
        // A string in the result is a copy of the characters.
        if (!argument->IgnoreImpCasts()->getType()->isArrayType()) {
          loans = loans + contents(argument, in);
        }
      }
    }
    return loans;
  }

  // The storage that keeps the elements of a container, or of a view, alive.
  Loans elements(const Expr* range, Function in) {
    if (is_view(range->getType())) return contents(range, in);
    const CXXRecordDecl* record = class_of(range->getType());
    if (is_shared_pointer(range->getType()) && !is_sole_owner(range, in, outlines_)) return {};
    Loans loans = storage(range, in);
    if (is_std(record, {"unique_ptr", "vector"})) {
      // A move gives the elements a new owner, and leaves them where they are.
      llvm::erase_if(loans, [&](const Loan& loan) {
        return loan.of == Of::variable && llvm::any_of(outlines_.of(in).nodes(), [&](auto* node) {
                 const Call call(node);
                 return is_cast(call) && named_by(call.arguments.front()) == loan.variable;
               });
      });
    }
    return loans;
  }

  // What the result of a plain function, or the object that a constructor makes, borrows.
  Loans returned_by(Function function) {
    if (const auto [known, is_new] = returned_.try_emplace(function); !is_new) return known->second;
    Loans loans;
    if (const auto* constructor = dyn_cast<CXXConstructorDecl>(function)) {
      for (const CXXCtorInitializer* member : constructor->inits()) {
        loans = loans + bound(member->getInit(), function);
      }
    }
    for (const Stmt* node : outlines_.of(function).nodes()) {
      const auto* exit = dyn_cast<ReturnStmt>(node);
      if (exit == nullptr || exit->getRetValue() == nullptr) continue;
      loans = loans + (function->getReturnType()->isReferenceType()
                           ? storage(exit->getRetValue(), function)
                           : contents(exit->getRetValue(), function));
    }
    return returned_[function] = loans;
  }

  Outlines& outlines_;
  llvm::DenseSet<const DeclRefExpr*> open_;
  std::map<const DeclRefExpr*, Loans> named_;
  std::map<Function, Loans> returned_;
};

}  // namespace galpi::tool::check
