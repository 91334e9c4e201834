#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <initializer_list>
#include <map>
#include <string>
#include <utility>
#include <vector>

// The questions about Clang's tree that the rules share.

namespace galpi::tool::check {

using namespace clang;
using Function = const FunctionDecl*;
using Names = std::initializer_list<StringRef>;

inline StringRef name_of(const NamedDecl* decl) {
  return decl != nullptr && decl->getIdentifier() != nullptr ? decl->getName() : "";
}

inline std::string quoted(const NamedDecl* decl) { return "'" + decl->getNameAsString() + "'"; }

inline bool is_named(const NamedDecl* decl, Names names) {
  return llvm::is_contained(names, name_of(decl));
}

/// Whether the name of `decl` holds one of `words`, in any case.
inline bool name_holds(const NamedDecl* decl, Names words) {
  return llvm::any_of(words,
                      [&](StringRef word) { return name_of(decl).contains_insensitive(word); });
}

/// Whether one of `words` is a whole word in the name of `decl`.
inline bool has_word(const NamedDecl* decl, Names words) {
  const std::string name = llvm::convertToSnakeFromCamelCase(name_of(decl));
  return llvm::any_of(llvm::split(name, '_'),
                      [&](StringRef word) { return llvm::is_contained(words, word); });
}

/// Whether `decl` is inside one of the namespaces, at any depth.
inline bool is_within(const Decl* decl, Names spaces) {
  for (const auto* in = decl ? decl->getDeclContext() : nullptr; in; in = in->getParent()) {
    if (is_named(dyn_cast<NamespaceDecl>(in), spaces)) return true;
  }
  return false;
}

inline bool is_std(const Decl* decl) { return is_within(decl, {"std", "__gnu_cxx"}); }
inline bool is_std(const NamedDecl* decl, Names names) {
  return is_named(decl, names) && is_std(decl);
}
inline bool is_galpi(const NamedDecl* decl, Names names) {
  return is_named(decl, names) && is_within(decl, {"galpi"});
}

inline const CXXRecordDecl* class_of(QualType type) {
  return type.isNull() ? nullptr : type.getNonReferenceType()->getAsCXXRecordDecl();
}

inline const CXXRecordDecl* class_of(const FunctionDecl* function) {
  const auto* method = dyn_cast_or_null<CXXMethodDecl>(function);
  return method != nullptr ? method->getParent() : nullptr;
}

inline bool is_lambda(const FunctionDecl* function) {
  return class_of(function) != nullptr && class_of(function)->isLambda();
}

/// The function that `decl` is local to, if any.
inline const FunctionDecl* function_around(const Decl* decl) {
  return dyn_cast_or_null<FunctionDecl>(decl->getParentFunctionOrMethod());
}

/// The declaration of `function` that has the body, or null.
inline const FunctionDecl* definition_of(const FunctionDecl* function) {
  const FunctionDecl* definition = nullptr;
  return function != nullptr && function->getBody(definition) != nullptr ? definition : nullptr;
}

inline bool is_coroutine(const FunctionDecl* function) {
  return function != nullptr && isa_and_nonnull<CoroutineBodyStmt>(function->getBody());
}

inline bool is_suspension(const Stmt* node) {
  return isa<CoroutineSuspendExpr, DependentCoawaitExpr>(node);
}

inline bool declares_copy_constructor(const CXXRecordDecl* record) {
  return llvm::any_of(record->ctors(), [](const CXXConstructorDecl* constructor) {
    return constructor->isCopyConstructor() && !constructor->isDeleted();
  });
}

inline bool is_loop(const Stmt* node) {
  return isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(node);
}

/// The condition of an `if`, a `switch` or a loop that has one in the source.
inline const Expr* condition_of(const Stmt* node) {
  if (const auto* branch = dyn_cast<IfStmt>(node)) return branch->getCond();
  if (const auto* choice = dyn_cast<SwitchStmt>(node)) return choice->getCond();
  if (const auto* loop = dyn_cast<WhileStmt>(node)) return loop->getCond();
  if (const auto* loop = dyn_cast<DoStmt>(node)) return loop->getCond();
  const auto* loop = dyn_cast<ForStmt>(node);
  return loop != nullptr ? loop->getCond() : nullptr;
}

/// `expr` without what the compiler, or a pair of brackets, puts round it.
inline const Expr* bare(const Expr* expr) {
  for (const Expr* last = nullptr; expr != last;) {
    last = expr;
    expr = expr->IgnoreImplicit()->IgnoreParens();
  }
  return expr;
}

/// The variable or data member that `node` names, if it is just a name.
inline const ValueDecl* named_by(const Stmt* node) {
  if (const auto* expr = dyn_cast_or_null<Expr>(node)) node = expr->IgnoreParenImpCasts();
  if (const auto* name = dyn_cast_or_null<DeclRefExpr>(node)) return name->getDecl();
  const auto* member = dyn_cast_or_null<MemberExpr>(node);
  return member != nullptr ? dyn_cast<FieldDecl>(member->getMemberDecl()) : nullptr;
}

/// Whether `decl` is a variable that `function` owns: a local, or a parameter, but no reference.
inline bool is_local_of(const ValueDecl* decl, Function function) {
  const auto* variable = dyn_cast_or_null<VarDecl>(decl);
  return variable != nullptr && variable->hasLocalStorage() &&
         function_around(variable) == function && !variable->getType()->isReferenceType();
}

/// A call or a construction, with the object set apart from the arguments.
struct Call {
  const FunctionDecl* callee = nullptr;
  const Expr* object = nullptr;
  ArrayRef<const Expr*> arguments;

  explicit Call(const Stmt* node) {
    if (const auto* construction = dyn_cast_or_null<CXXConstructExpr>(node)) {
      callee = construction->getConstructor();
      arguments = {construction->getArgs(), construction->getNumArgs()};
    } else if (const auto* call = dyn_cast_or_null<CallExpr>(node)) {
      callee = call->getDirectCallee();
      arguments = {call->getArgs(), call->getNumArgs()};
      if (const auto* member = dyn_cast<CXXMemberCallExpr>(call)) {
        object = member->getImplicitObjectArgument();
      } else if (isa<CXXOperatorCallExpr>(call) && class_of(callee) != nullptr &&
                 !callee->hasCXXExplicitFunctionObjectParameter()) {
        object = arguments.front();
        arguments = arguments.drop_front();
      }
    }
  }
};

/// The children of `node` that run as part of the same function, without what the compiler adds
/// round a suspension.
inline SmallVector<const Stmt*, 4> parts_of(const Stmt* node) {
  SmallVector<const Stmt*, 4> parts;
  if (const auto* suspension = dyn_cast<CoroutineSuspendExpr>(node)) {
    parts.push_back(suspension->getOperand());
  } else if (const auto* dependent = dyn_cast<DependentCoawaitExpr>(node)) {
    parts.push_back(dependent->getOperand());
  } else if (const auto* coroutine = dyn_cast<CoroutineBodyStmt>(node)) {
    parts.push_back(coroutine->getBody());
  } else if (const auto* exit = dyn_cast<CoreturnStmt>(node)) {
    // Only the call of return_value has the operand's conversions.
    const Expr* call = exit->getPromiseCall();
    const bool has_value = call != nullptr && !Call(call->IgnoreImplicit()).arguments.empty();
    parts.push_back(has_value ? call : exit->getOperand());
  } else if (const auto* lambda = dyn_cast<LambdaExpr>(node)) {
    llvm::append_range(parts, lambda->capture_inits());
  } else if (!isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr>(node)) {
    llvm::append_range(parts, node->children());
  }
  llvm::erase(parts, nullptr);
  return parts;
}

/// The first node under `root`, or `root` itself, that satisfies `wanted`.
inline const Stmt* find_in(const Stmt* root, llvm::function_ref<bool(const Stmt*)> wanted) {
  if (root == nullptr || wanted(root)) return root;
  for (const Stmt* part : parts_of(root)) {
    if (const Stmt* found = find_in(part, wanted)) return found;
  }
  return nullptr;
}

inline const Stmt* suspension_in(const Stmt* root) { return find_in(root, is_suspension); }

inline bool mentions(const Stmt* root, const ValueDecl* decl) {
  return find_in(root, [&](const Stmt* node) { return named_by(node) == decl; }) != nullptr;
}

/// Whether `root` calls something that has one of the names.
inline bool calls(const Stmt* root, Names names) {
  return find_in(root, [&](const Stmt* node) { return is_named(Call(node).callee, names); }) !=
         nullptr;
}

inline SourceLocation place_of(const Stmt* node) {
  if (const auto* call = dyn_cast<CXXMemberCallExpr>(node)) return call->getExprLoc();
  return node->getBeginLoc();
}

/// The nodes of one function, in source order, with their parents.
class Outline {
 public:
  explicit Outline(const FunctionDecl* function) : function_(function) {
    if (const auto* constructor = dyn_cast<CXXConstructorDecl>(function)) {
      for (const CXXCtorInitializer* member : constructor->inits()) add(member->getInit(), nullptr);
    }
    add(function->getBody(), nullptr);
  }

  [[nodiscard]] const FunctionDecl* function() const { return function_; }
  [[nodiscard]] ArrayRef<const Stmt*> nodes() const { return nodes_; }
  [[nodiscard]] const Stmt* parent(const Stmt* node) const { return spans_.lookup(node).parent; }
  [[nodiscard]] bool has(const Stmt* node) const { return spans_.contains(node); }

  [[nodiscard]] bool contains(const Stmt* outer, const Stmt* inner) const {
    const unsigned position = spans_.lookup(inner).begin;
    return spans_.lookup(outer).begin <= position && position < spans_.lookup(outer).end;
  }

  /// Whether all of `first` comes before `second`.
  [[nodiscard]] bool precedes(const Stmt* first, const Stmt* second) const {
    return spans_.lookup(first).end <= spans_.lookup(second).begin;
  }

  /// The statement at whose end `variable` dies.
  [[nodiscard]] const Stmt* block_of(const ValueDecl* variable) const {
    const Stmt* block = blocks_.lookup(variable);
    return block != nullptr ? block : function_->getBody();
  }

  [[nodiscard]] const Stmt* full_expression(const Stmt* node) const {
    while (isa_and_nonnull<Expr>(parent(node))) node = parent(node);
    return node;
  }

  /// What uses the value of `node`, past conversions, brackets and temporaries.
  [[nodiscard]] const Stmt* consumer(const Stmt* node) const {
    node = parent(node);
    while (isa_and_nonnull<ImplicitCastExpr, ParenExpr, FullExpr, MaterializeTemporaryExpr,
                           CXXBindTemporaryExpr>(node)) {
      node = parent(node);
    }
    return node;
  }

  /// Whether `expr` is a whole statement, whose value nothing receives.
  [[nodiscard]] bool is_discarded(const Expr* expr) const {
    const Stmt* full = full_expression(expr);
    const Stmt* outer = parent(full);
    if (outer == nullptr || bare(cast<Expr>(full)) != expr) return false;
    if (const auto* range = dyn_cast<CXXForRangeStmt>(outer)) return range->getBody() == full;
    return !isa<DeclStmt, ReturnStmt, CoreturnStmt>(outer) && condition_of(outer) != full &&
           !isa_and_nonnull<StmtExpr>(parent(outer));
  }

  /// The local variables, each with the statement that declares it.
  [[nodiscard]] std::vector<std::pair<const VarDecl*, const DeclStmt*>> locals() const {
    std::vector<std::pair<const VarDecl*, const DeclStmt*>> found;
    for (const Stmt* node : nodes_) {
      const auto* statement = dyn_cast<DeclStmt>(node);
      if (statement == nullptr) continue;
      for (const Decl* decl : statement->decls()) {
        const auto* variable = dyn_cast<VarDecl>(decl);
        if (variable && variable->hasLocalStorage()) found.emplace_back(variable, statement);
      }
    }
    return found;
  }

 private:
  struct Span {
    const Stmt* parent = nullptr;
    unsigned begin = 0;
    unsigned end = 0;
  };

  void add(const Stmt* node, const Stmt* parent) {
    if (node == nullptr) return;
    const auto begin = static_cast<unsigned>(nodes_.size());
    nodes_.push_back(node);
    if (const auto* declarations = dyn_cast<DeclStmt>(node)) {
      for (const Decl* decl : declarations->decls()) blocks_[decl] = parent;
    } else if (const auto* handler = dyn_cast<CXXCatchStmt>(node)) {
      blocks_[handler->getExceptionDecl()] = handler;
    }
    for (const Stmt* part : parts_of(node)) add(part, node);
    spans_[node] = {.parent = parent, .begin = begin, .end = static_cast<unsigned>(nodes_.size())};
  }

  const FunctionDecl* function_;
  std::vector<const Stmt*> nodes_;
  llvm::DenseMap<const Stmt*, Span> spans_;
  llvm::DenseMap<const Decl*, const Stmt*> blocks_;
};

/// The outlines of a translation unit's functions, each made when it is first wanted.
class Outlines {
 public:
  const Outline& of(const FunctionDecl* function) {
    return outlines_.try_emplace(function, function).first->second;
  }

 private:
  std::map<const FunctionDecl*, Outline> outlines_;
};

}  // namespace galpi::tool::check
