#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "check/findings.hpp"
#include "check/syntax.hpp"
#include "check/types.hpp"

namespace galpi::tool::check {

/// Follows a coroutine's control flow, and reports each thread lock that may be held when it
/// suspends.
class HeldLocks {
 public:
  HeldLocks(const Outline& coroutine, Findings& findings)
      : outline_(coroutine), findings_(findings) {}

  void check() {
    for (const ParmVarDecl* parameter : outline_.function()->parameters()) {
      if (!parameter->getType()->isReferenceType() && is_guard(parameter->getType())) {
        acquire(parameter, parameter->getLocation());
      }
    }
    walk(outline_.function()->getBody());
  }

 private:
  /// Each guard or mutex that may be locked, and where; nothing where control cannot reach.
  using State = std::optional<std::map<const ValueDecl*, SourceLocation>>;

  // A mutex for coroutines has no lock() that returns with the lock held.
  static bool is_thread_mutex(const CXXRecordDecl* record) {
    const auto* lock = dyn_cast_or_null<FunctionDecl>(member_named(record, "lock"));
    return lock != nullptr && lock->getReturnType()->isVoidType();
  }

  static bool is_guard(QualType type) {
    const Names guards = {"lock_guard", "unique_lock", "scoped_lock", "shared_lock"};
    if (const auto* deduced = type->getAs<DeducedTemplateSpecializationType>()) {
      return is_std(deduced->getTemplateName().getAsTemplateDecl(), guards);
    }
    const auto* guard = dyn_cast_or_null<ClassTemplateSpecializationDecl>(class_of(type));
    if (!is_named(guard, guards) || !is_within(guard, {"std", "boost"})) return false;
    const TemplateArgument& first = guard->getTemplateArgs()[0];
    const bool is_pack = first.getKind() == TemplateArgument::Pack;
    return llvm::any_of(is_pack ? first.pack_elements() : ArrayRef(first), [](const auto& mutex) {
      return is_thread_mutex(class_of(mutex.getAsType()));
    });
  }

  // The variable or member through which a lock is reached.
  static const ValueDecl* lock_named_by(const Expr* expr) {
    const Stmt* name = find_in(
        expr, [](const Stmt* node) { return isa_and_nonnull<VarDecl, FieldDecl>(named_by(node)); });
    return named_by(name);
  }

  static State either(State left, const State& right) {
    if (!left) return right;
    if (right) left->insert(right->begin(), right->end());
    return left;
  }

  void acquire(const ValueDecl* lock, SourceLocation where) {
    if (state_ && lock != nullptr) (*state_)[lock] = where;
  }
  void release(const ValueDecl* lock) {
    if (state_) state_->erase(lock);
  }

  void walk(const Stmt* node) {
    if (node == nullptr) return;
    if (const auto* branch = dyn_cast<IfStmt>(node)) {
      walk(branch->getInit());
      walk(branch->getConditionVariableDeclStmt());
      State otherwise = split(branch->getCond());
      walk(branch->getThen());
      std::swap(state_, otherwise);
      walk(branch->getElse());
      state_ = either(state_, otherwise);
    } else if (const auto* loop = dyn_cast<WhileStmt>(node)) {
      walk_loop(loop->getCond(), {loop->getConditionVariableDeclStmt(), loop->getBody()}, nullptr);
    } else if (const auto* counted = dyn_cast<ForStmt>(node)) {
      walk(counted->getInit());
      walk_loop(counted->getCond(), {counted->getBody()}, counted->getInc());
    } else if (const auto* range = dyn_cast<CXXForRangeStmt>(node)) {
      walk(range->getInit());
      walk(range->getRangeStmt());
      walk_loop(range->getCond(), {range->getBody()}, nullptr);
    } else if (const auto* repeated = dyn_cast<DoStmt>(node)) {
      walk_loop(repeated->getCond(), {repeated->getBody()}, nullptr, false);
    } else if (const auto* choice = dyn_cast<SwitchStmt>(node)) {
      walk_switch(choice);
    } else if (const auto* attempt = dyn_cast<CXXTryStmt>(node)) {
      const State before = state_;
      State after;
      for (const Stmt* block : parts_of(attempt)) {
        state_ = before;
        walk(block);
        after = either(after, state_);
      }
      state_ = after;
    } else {
      if (isa<SwitchCase>(node)) state_ = either(state_, at_switch_);
      if (const auto* label = dyn_cast<LabelStmt>(node)) {
        state_ = either(state_, at_label_[label->getDecl()]);
      }
      for (const Stmt* part : parts_of(node)) walk(part);
      apply(node);
    }
  }

  // Leaves the state in which `condition` is true, and returns that in which it is false.
  State split(const Expr* condition) {
    if (condition == nullptr) return std::nullopt;
    condition = condition->IgnoreImplicit()->IgnoreParenImpCasts();
    if (const auto* unary = dyn_cast<UnaryOperator>(condition);
        unary != nullptr && unary->getOpcode() == UO_LNot) {
      State if_true = split(unary->getSubExpr());
      return std::exchange(state_, std::move(if_true));
    }
    if (const auto* literal = dyn_cast<CXXBoolLiteralExpr>(condition)) {
      return literal->getValue() ? std::nullopt : std::exchange(state_, std::nullopt);
    }
    walk(condition);
    State otherwise = state_;
    const Call call(condition);
    if (call.object == nullptr || !otherwise) return otherwise;
    const ValueDecl* lock = lock_named_by(call.object);
    if (name_of(call.callee).starts_with("try_lock") && is_lockable(call)) {
      acquire(lock, place_of(condition));
    } else if (is_named(call.callee, {"owns_lock"}) ||
               isa_and_nonnull<CXXConversionDecl>(call.callee)) {
      otherwise->erase(lock);
    }
    return otherwise;
  }

  void walk_loop(const Expr* condition, std::initializer_list<const Stmt*> body, const Expr* step,
                 bool tests_first = true) {
    const State outer_break = std::exchange(at_break_, std::nullopt);
    const State outer_continue = std::exchange(at_continue_, std::nullopt);
    const auto test = [&] {
      const State done = split(condition);
      at_break_ = either(at_break_, done);
    };
    // A second turn is needed only if the first has changed what is held.
    const State before = state_;
    for (int turn = 0; turn == 0 || (turn == 1 && state_ != before); ++turn) {
      if (tests_first) test();
      for (const Stmt* part : body) walk(part);
      state_ = either(state_, at_continue_);
      walk(step);
      if (!tests_first) test();
    }
    state_ = std::exchange(at_break_, outer_break);
    at_continue_ = outer_continue;
  }

  void walk_switch(const SwitchStmt* choice) {
    walk(choice->getInit());
    walk(choice->getCond());
    const State outer_break = std::exchange(at_break_, std::nullopt);
    const State outer_switch = std::exchange(at_switch_, state_);
    bool covers_all = choice->isAllEnumCasesCovered();
    for (const auto* each = choice->getSwitchCaseList(); each; each = each->getNextSwitchCase()) {
      covers_all = covers_all || isa<DefaultStmt>(each);
    }
    state_.reset();
    walk(choice->getBody());
    state_ = either(either(state_, at_break_), covers_all ? std::nullopt : at_switch_);
    at_break_ = outer_break;
    at_switch_ = outer_switch;
  }

  static bool is_lockable(const Call& call) {
    const CXXRecordDecl* record = class_of(call.callee);
    return is_thread_mutex(record) && name_holds(record, {"mutex", "lock"});
  }

  void apply(const Stmt* node) {
    if (is_suspension(node)) {
      report(node);
    } else if (const auto* declarations = dyn_cast<DeclStmt>(node)) {
      for (const Decl* decl : declarations->decls()) declare(dyn_cast<VarDecl>(decl));
    } else if (isa<BreakStmt, ContinueStmt, GotoStmt, CoreturnStmt, CXXThrowExpr>(node)) {
      if (isa<BreakStmt>(node)) at_break_ = either(at_break_, state_);
      if (isa<ContinueStmt>(node)) at_continue_ = either(at_continue_, state_);
      if (const auto* jump = dyn_cast<GotoStmt>(node)) {
        at_label_[jump->getLabel()] = either(at_label_[jump->getLabel()], state_);
      }
      state_.reset();
    } else if (const Call call(node); call.callee != nullptr) {
      apply(call, place_of(node));
    }
  }

  void apply(const Call& call, SourceLocation where) {
    if (call.object != nullptr && is_lockable(call)) {
      const ValueDecl* lock = lock_named_by(call.object);
      if (is_named(call.callee, {"lock", "lock_shared"})) acquire(lock, where);
      if (is_named(call.callee, {"unlock", "unlock_shared", "release"})) release(lock);
      if (call.callee->getOverloadedOperator() == OO_Equal) {
        release(lock);
        if (starts_locked(call.arguments.front())) acquire(lock, where);
      }
    } else if (call.object == nullptr) {
      const bool is_pthread = name_of(call.callee).starts_with("pthread_") &&
                              name_of(call.callee).ends_with("lock") &&
                              !name_holds(call.callee, {"try"});
      const bool unlocks = is_pthread && name_holds(call.callee, {"unlock"});
      for (const Expr* argument : call.arguments) {
        if (unlocks || (is_std(call.callee, {"move"}) && is_guard(argument->getType()))) {
          release(lock_named_by(argument));
        } else if (is_pthread || is_std(call.callee, {"lock"})) {
          acquire(lock_named_by(argument), where);
        }
      }
    }
  }

  static bool starts_locked(const Expr* value) {
    if (value == nullptr) return false;
    const Stmt* made = value->IgnoreImplicit()->IgnoreParenCasts()->IgnoreImplicit();
    if (isa<CXXConstructExpr>(made) && Call(made).arguments.empty()) return false;
    return find_in(value, [](const Stmt* node) {
             return is_named(named_by(node), {"defer_lock"});
           }) == nullptr;
  }

  void declare(const VarDecl* guard) {
    if (guard == nullptr || guard->getType()->isLValueReferenceType() ||
        !is_guard(guard->getType())) {
      return;
    }
    release(guard);
    if (!starts_locked(guard->getInit())) return;
    // From here on the guard answers for a mutex that it adopts.
    for (const Expr* mutex : Call(guard->getInit()->IgnoreImplicit()).arguments) {
      release(lock_named_by(mutex));
    }
    acquire(guard, guard->getLocation());
  }

  void report(const Stmt* suspension) {
    if (!state_) return;
    for (const auto& entry : *state_) {
      const ValueDecl* lock = entry.first;
      const bool by_guard = is_guard(lock->getType());
      // An awaitable that is handed the guard, as a condition variable is, unlocks it.
      if (!outline_.contains(outline_.block_of(lock), suspension) ||
          (by_guard && mentions(suspension, lock)) || llvm::is_contained(reported_, entry.second)) {
        continue;
      }
      reported_.push_back(entry.second);
      findings_.push_back(
          {Rule::held_lock, suspension->getBeginLoc(),
           "the thread lock " + quoted(lock) +
               " is held across this suspension, so it can deadlock, or be unlocked by another "
               "thread",
           "release it before suspending, or use a mutex for coroutines, such as galpi::Mutex",
           entry.second, "it is locked here"});
    }
  }

  const Outline& outline_;
  Findings& findings_;
  State state_{std::in_place};
  State at_break_;
  State at_continue_;
  State at_switch_;
  std::map<const LabelDecl*, State> at_label_;
  std::vector<SourceLocation> reported_;
};

}  // namespace galpi::tool::check
