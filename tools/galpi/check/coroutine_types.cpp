#include "check/coroutine_types.hpp"

#include <clang/Sema/Sema.h>

namespace galpi::tool::check {
namespace {

const CXXRecordDecl* class_or_template(QualType type) {
  if (type.isNull()) return nullptr;
  if (const CXXRecordDecl* record = class_of(type)) return record;
  const auto* dependent = type->getAs<TemplateSpecializationType>();
  const auto* pattern = dyn_cast_or_null<ClassTemplateDecl>(
      dependent != nullptr ? dependent->getTemplateName().getAsTemplateDecl() : nullptr);
  return pattern != nullptr ? pattern->getTemplatedDecl() : nullptr;
}

const CXXRecordDecl* template_of(const CXXRecordDecl* record) {
  if (const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(record)) {
    return instance->getSpecializedTemplate()->getTemplatedDecl();
  }
  return record->getInstantiatedFromMemberClass();
}

const NamedDecl* member_with(const CXXRecordDecl* record, DeclarationName name, int depth = 0) {
  constexpr int deepest = 16;  // A template may derive from itself.
  if (record == nullptr || depth > deepest) return nullptr;
  if (!record->hasDefinition()) return member_with(template_of(record), name, depth + 1);
  record = record->getDefinition();
  const auto found = record->lookup(name);
  if (!found.empty()) return found.front()->getUnderlyingDecl();
  for (const CXXBaseSpecifier& base : record->bases()) {
    if (const auto* member = member_with(class_or_template(base.getType()), name, depth + 1)) {
      return member;
    }
  }
  return nullptr;
}

Function method_named(const CXXRecordDecl* record, StringRef name) {
  const NamedDecl* member = member_named(record, name);
  return member != nullptr ? member->getAsFunction() : nullptr;
}

// The body of `function`, or of its template if nothing has called it.
const Stmt* written_body(Function function) {
  if (function == nullptr) return nullptr;
  const Function pattern = function->getTemplateInstantiationPattern();
  return function->hasBody() || pattern == nullptr ? function->getBody() : pattern->getBody();
}

const ClassTemplateDecl* coroutine_traits(const ASTContext& context) {
  for (const NamedDecl* space :
       context.getTranslationUnitDecl()->lookup(&context.Idents.get("std"))) {
    if (!isa<NamespaceDecl>(space)) continue;
    return cast<NamespaceDecl>(space)
        ->lookup(&context.Idents.get("coroutine_traits"))
        .find_first<ClassTemplateDecl>();
  }
  return nullptr;
}

// The `promise_type` that a specialisation of std::coroutine_traits gives to `task`.
const NamedDecl* promise_from_traits(const CXXRecordDecl* task) {
  const ClassTemplateDecl* traits = coroutine_traits(task->getASTContext());
  if (traits == nullptr) return nullptr;
  // Those that were instantiated come first, since their promises are complete.
  SmallVector<const ClassTemplateSpecializationDecl*> candidates(traits->specializations());
  SmallVector<ClassTemplatePartialSpecializationDecl*> partial;
  traits->getPartialSpecializations(partial);
  llvm::append_range(candidates, partial);
  for (const auto* candidate : candidates) {
    const TemplateArgument& first = candidate->getTemplateArgs()[0];
    if (first.getKind() != TemplateArgument::Type || !candidate->hasDefinition()) continue;
    const CXXRecordDecl* given = class_or_template(first.getAsType());
    if (declaresSameEntity(given, task) || declaresSameEntity(given, template_of(task))) {
      return member_named(candidate, "promise_type");
    }
  }
  return nullptr;
}

const NamedDecl* promise_name_of(QualType task) {
  const CXXRecordDecl* record = class_of(task);
  if (record == nullptr) return nullptr;
  const NamedDecl* member = member_named(record, "promise_type");
  return member != nullptr ? member : promise_from_traits(record);
}

const CXXRecordDecl* promise_of(QualType task) {
  const NamedDecl* name = promise_name_of(task);
  const auto* alias = dyn_cast_or_null<TypedefNameDecl>(name);
  return alias != nullptr ? class_or_template(alias->getUnderlyingType())
                          : dyn_cast_or_null<CXXRecordDecl>(name);
}

const CXXRecordDecl* promise_of(Function coroutine) {
  const auto* body = dyn_cast_or_null<CoroutineBodyStmt>(coroutine->getBody());
  return body != nullptr ? class_or_template(body->getPromiseDecl()->getType())
                         : promise_of(coroutine->getReturnType());
}

QualType awaiter_from(const CXXRecordDecl* promise, StringRef hook) {
  const Function method = method_named(promise, hook);
  return method != nullptr ? method->getReturnType() : QualType();
}

Start start_given_by(const CXXRecordDecl* promise) {
  if (is_within(promise, {"galpi"})) return Start::lazy;
  const QualType awaiter = awaiter_from(promise, "initial_suspend");
  if (is_always_ready(awaiter)) return Start::eager;
  // An awaiter that does something with the handle may well schedule it.
  const Function suspend = method_named(class_of(awaiter), "await_suspend");
  const auto* body = dyn_cast_or_null<CompoundStmt>(written_body(suspend));
  return body != nullptr && body->body_empty() ? Start::lazy : Start::unknown;
}

bool is_asio_task(QualType type) {
  return is_named(class_of(type), {"awaitable"}) && is_within(class_of(type), {"asio"});
}

// Whether `await_resume` returns a data member of its own awaiter.
bool returns_own_member(Function resume) {
  return find_in(written_body(resume), [](const Stmt* node) {
           const auto* exit = dyn_cast<ReturnStmt>(node);
           const Expr* value = exit != nullptr ? exit->getRetValue() : nullptr;
           if (value == nullptr) return false;
           value = bare(value);
           if (const Call call(value); is_std(call.callee, {"move"})) value = call.arguments[0];
           if (const Call call(value);
               call.object && is_std(class_of(call.object->getType()), {"optional"})) {
             value = call.object;
           }
           const auto* member = dyn_cast<MemberExpr>(bare(value));
           return member != nullptr && isa<CXXThisExpr>(bare(member->getBase())) &&
                  !member->getMemberDecl()->getType()->isReferenceType();
         }) != nullptr;
}

}  // namespace

const NamedDecl* member_named(const CXXRecordDecl* record, StringRef name) {
  return record != nullptr ? member_with(record, &record->getASTContext().Idents.get(name))
                           : nullptr;
}

bool is_task(QualType type) { return promise_name_of(type) != nullptr || is_asio_task(type); }

void complete_promise(QualType type, SourceLocation where, Sema& sema) {
  const CXXRecordDecl* promise = promise_of(type);
  if (promise == nullptr || promise->hasDefinition() || promise->isDependentContext()) return;
  // The program is right even if that fails, since it does not ask for it.
  DiagnosticsEngine& diagnostics = sema.getDiagnostics();
  diagnostics.setSuppressAllDiagnostics(true);
  sema.isCompleteType(where, sema.getASTContext().getRecordType(promise));
  diagnostics.setSuppressAllDiagnostics(false);
}

const NamedDecl* returned_class(Function function) {
  return class_or_template(function->getReturnType());
}

Start start_of(QualType task) {
  return is_asio_task(task) ? Start::lazy : start_given_by(promise_of(task));
}

Start start_of(Function coroutine) { return start_given_by(promise_of(coroutine)); }

bool outlives_its_result(Function coroutine) {
  if (is_fire_and_forget(coroutine)) return true;
  if (start_of(coroutine) != Start::eager) return false;
  const CXXRecordDecl* result = class_of(coroutine->getReturnType());
  const Stmt* destructor = result != nullptr && result->hasDefinition()
                               ? written_body(result->getDestructor())
                               : nullptr;
  // It may destroy the frame, or only one that has ended, or it may end the coroutine otherwise.
  return calls(destructor, {"done"}) || !calls(destructor, {"destroy", "cancel", "join", "wait"});
}

bool is_fire_and_forget(Function coroutine) {
  const CXXRecordDecl* promise = promise_of(coroutine);
  return is_always_ready(awaiter_from(promise, "final_suspend")) &&
         start_given_by(promise) != Start::lazy && !is_awaitable(coroutine->getReturnType());
}

bool is_awaitable(QualType type) {
  const CXXRecordDecl* record = class_of(type);
  if (record == nullptr) return false;
  DeclarationNameTable& names = record->getASTContext().DeclarationNames;
  return member_named(record, "await_suspend") || is_asio_task(type) ||
         member_with(record, names.getCXXOperatorName(OO_Coawait)) ||
         (is_within(record, {"galpi"}) && member_named(record, "suspend") &&
          member_named(record, "resume"));
}

bool is_always_ready(QualType awaiter) {
  const auto* body =
      dyn_cast_or_null<CompoundStmt>(written_body(method_named(class_of(awaiter), "await_ready")));
  const auto* exit =
      body != nullptr && body->size() == 1 ? dyn_cast<ReturnStmt>(body->body_front()) : nullptr;
  const auto* answer =
      exit != nullptr ? dyn_cast_or_null<CXXBoolLiteralExpr>(exit->getRetValue()) : nullptr;
  return answer != nullptr && answer->getValue();
}

bool gives_part_of_temporary(const CoawaitExpr* await) {
  const Expr* operand = bare(await->getOperand());
  if (!await->isGLValue() || !operand->isPRValue() || await->getResumeExpr() == nullptr)
    return false;
  if (!is_task(operand->getType())) {
    return returns_own_member(Call(bare(await->getResumeExpr())).callee);
  }
  const CXXRecordDecl* task = class_of(operand->getType());
  if (const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(task)) {
    const TemplateArgument& result = instance->getTemplateArgs()[0];
    if (result.getKind() == TemplateArgument::Type && result.getAsType()->isReferenceType()) {
      return false;
    }
  }
  // A task that can be copied may have another owner, unless this call has just made it.
  return !declares_copy_constructor(task) || is_coroutine(definition_of(Call(operand).callee));
}

}  // namespace galpi::tool::check
