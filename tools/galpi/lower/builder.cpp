#include "lower/builder.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/TypeLoc.h>
#include <llvm/ADT/StringExtras.h>

#include "lower/directives.hpp"
#include "lower/layout.hpp"
#include "lower/statements.hpp"

namespace galpi::tool {
namespace {

using llvm::dyn_cast;
using llvm::isa;

const clang::CoroutineSuspendExpr& suspension_in(const clang::Stmt* statement) {
  while (!isa<clang::CoroutineSuspendExpr>(statement)) statement = *statement->child_begin();
  return *llvm::cast<clang::CoroutineSuspendExpr>(statement);
}

bool has_written_arguments(const clang::Expr* expr, unsigned implied) {
  if (expr == nullptr) return false;
  expr = expr->IgnoreImplicit();
  if (isa<clang::CXXParenListInitExpr>(expr)) return true;
  const auto operands = operands_of(expr).list;
  return operands.size() > implied && !operands[implied].expr->isDefaultArgument();
}

/// Works out one state machine.
class Builder {
 public:
  explicit Builder(const Source& source)
      : source_(source),
        names_(source),
        objects_(names_),
        steps_(source.tokens, source.survey.body.first),
        prelude_(source, names_, objects_, steps_),
        copier_(source, names_, objects_, prelude_),
        expressions_(source, names_, objects_, prelude_, steps_, copier_),
        declarations_(source, names_, objects_, prelude_, steps_, copier_, expressions_),
        statements_(source, names_, objects_, prelude_, steps_, copier_, expressions_,
                    declarations_) {}

  Machine run();

 private:
  void name_promise();
  void add_parameters();
  std::string name_parameter(const clang::ParmVarDecl& parameter);
  void add_captures();
  Capture capture_moved(const clang::LambdaCapture& capture, bool is_pack);
  std::string name_captured_type(const clang::ValueDecl& variable);
  void mark_as_wrapper();
  void add_steps();
  void describe_ramp();
  [[nodiscard]] const clang::CXXMethodDecl* method_with_object() const;

  const Source& source_;
  Names names_;
  ObjectTable objects_;
  StepWriter steps_;
  Prelude prelude_;
  Copier copier_;
  Expressions expressions_;
  Declarations declarations_;
  Statements statements_;
  Machine machine_;
  std::vector<ObjectId> parameters_;
};

const clang::CXXMethodDecl* Builder::method_with_object() const {
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&source_.function);
  return method != nullptr && method->isImplicitObjectMemberFunction() &&
                 !method->getParent()->isLambda()
             ? method
             : nullptr;
}

void Builder::name_promise() {
  const clang::QualType result = source_.function.getReturnType();
  const auto spelled = source_.is_generic ? std::nullopt : prelude_.types.spell(result, true);
  if (spelled) {
    machine_.ramp.result_type = *spelled;
  } else if (const auto* conversion = dyn_cast<clang::CXXConversionDecl>(&source_.written)) {
    machine_.ramp.result_type =
        conversion->getConversionType().getAsString(prelude_.types.policy());
  } else {
    const clang::TypeLoc type = source_.written.getFunctionTypeLoc().getReturnLoc();
    machine_.ramp.result_type =
        (result.isConstQualified() ? "const " : "") +
        copier_.copy_hoisted(span_of(source_.tokens, type.getSourceRange())).text();
  }

  const clang::QualType promise = source_.coroutine.getPromiseDecl()->getType();
  const auto is_promise = [&](const clang::NamedDecl* member) {
    const auto* type = dyn_cast<clang::TypeDecl>(member);
    return type != nullptr &&
           source_.context.hasSameType(source_.context.getTypeDeclType(type), promise);
  };
  const clang::CXXRecordDecl* record = result->getAsCXXRecordDecl();
  std::string text;
  if (record != nullptr &&
      llvm::any_of(record->lookup(&source_.context.Idents.get("promise_type")), is_promise)) {
    llvm::StringRef owner = machine_.ramp.result_type;
    owner.consume_front("const ");
    text = (source_.is_generic && !owner.starts_with("typename") ? "typename " : "") + owner.str() +
           "::promise_type";
  } else {
    std::vector<std::string> types{machine_.ramp.result_type};
    if (const clang::CXXMethodDecl* method = method_with_object()) {
      types.emplace_back(method->getRefQualifier() == clang::RQ_RValue
                             ? "decltype(std::move(*this))"
                             : "decltype(*this)");
    } else if (const auto* call = dyn_cast<clang::CXXMethodDecl>(&source_.function);
               call != nullptr && call->isImplicitObjectMemberFunction()) {
      types.emplace_back("galpi_lowered::Run&");  // A closure cannot name its own type.
    }
    for (const ObjectId id : parameters_) {
      const Object& parameter = objects_[id];
      types.push_back("std::remove_cv_t<decltype(" + parameter.name + ")>" +
                      (parameter.kind == Object::Kind::pack ? "..." : ""));
    }
    const auto named = source_.is_generic ? std::nullopt : prelude_.types.spell(promise, true);
    text = named.value_or("typename std::coroutine_traits<" + llvm::join(types, ", ") +
                          ">::promise_type");
  }
  const std::string& name = names_.own().promise_type;
  prelude_.add_first("using " + name + " = " + text + ";");
  objects_[promise_object].type = name;
  prelude_.types.add(promise, name);
}

std::string Builder::name_parameter(const clang::ParmVarDecl& parameter) {
  if (parameter.getIdentifier() != nullptr) return parameter.getNameAsString();
  // The location of an unnamed parameter is that of the token after where its name would be.
  const unsigned after = span_of(source_.tokens, parameter.getLocation()).first;
  std::string name = names_.numbered("parameter");
  machine_.signature_edits.push_back({{after, after}, " " + name + source_.tokens.spelling(after)});
  return name;
}

void Builder::add_parameters() {
  if (source_.function.isVariadic()) refuse(source_.function.getLocation(), "it takes `...`");

  for (const clang::ParmVarDecl* written : source_.written.parameters()) {
    Object object{.kind = Object::Kind::parameter,
                  .ast_type = written->getType(),
                  .name = name_parameter(*written),
                  .written = written};
    const auto made = parameters_for(*written, source_.written, source_.function);
    for (const clang::ParmVarDecl* parameter : made)
      object.elements.push_back(parameter->getType());
    if (made.empty() && !written->isParameterPack())
      refuse(written->getLocation(), "an unnamed parameter follows an unnamed pack");
    const std::string declared = "decltype(" + object.name + ")";
    if (written->isParameterPack()) {
      prelude_.require(Support::packs);
      object.kind = Object::Kind::pack;
      object.member = names_.fresh(object.name + "_pack");
      object.type = names_.fresh(object.member + "_type");
      prelude_.add("using " + object.type + " = galpi_lowered::Pack<" + declared + "...>;");
      for (const auto& [index, type] : llvm::enumerate(object.elements)) {
        prelude_.types.add(type,
                           "galpi_lowered::At<" + std::to_string(index) + ", " + declared + "...>");
      }
    } else {
      object.ast_type = object.elements.front();
      const auto text = declarations_.written_type(*written);
      object.type = text ? *text : prelude_.alias(object.name, declared, object.ast_type);
      prelude_.types.add(object.ast_type, object.type);
    }
    parameters_.push_back(objects_.add(std::move(object)));
    objects_.bind(written->getLocation(), parameters_.back());
    for (const auto* parameter : made) objects_.bind(parameter->getLocation(), parameters_.back());
  }
}

// A lambda with a by-value `this` parameter moves into the frame, and its copies with it.
Capture Builder::capture_moved(const clang::LambdaCapture& capture, bool is_pack) {
  if (is_pack || !capture.capturesVariable()) {
    refuse(capture.getLocation(),
           "a lambda that takes itself by value captures a pack or `*this` by copy");
  }
  prelude_.require(Support::captures);
  const Object& self = objects_[parameters_.front()];
  const std::string name = capture.getCapturedVar()->getNameAsString();
  const std::string place = names_.fresh(name + "_place");
  return {.text = place + " = galpi_lowered::place_in(" + self.name + ", " + name + ")",
          .declaration = "auto& " + name + " = " + place + ".in(" + names_.own().frame + "." +
                         self.member + ");"};
}

// Beside a `this` parameter, Clang 19 never resolves `decltype` of a capture.
std::string Builder::name_captured_type(const clang::ValueDecl& variable) {
  const std::string name = variable.getNameAsString();
  const std::string reference = names_.fresh(name + "_at_first");
  std::string type = names_.fresh(name + "_type");
  prelude_.add("auto& " + reference + " = " + name + ";");
  prelude_.add("using " + type + " = std::remove_reference_t<decltype(" + reference + ")>;");
  return type;
}

// Lowering an outer coroutine makes its constants static, and then no capture may name them.
bool may_become_static(const clang::LambdaCapture& capture) {
  const auto* variable =
      capture.capturesVariable() ? dyn_cast<clang::VarDecl>(capture.getCapturedVar()) : nullptr;
  return variable != nullptr && variable->isUsableInConstantExpressions(variable->getASTContext());
}

// The resume function is a lambda, so that `this`, members and captures mean what they did.
void Builder::add_captures() {
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&source_.function);
  if (method_with_object() != nullptr) {
    machine_.captures.push_back({"this"});
    ++machine_.captured_pointers;
  }
  if (method == nullptr || !method->getParent()->isLambda()) return;
  const bool has_self = method->isExplicitObjectMemberFunction();
  const clang::QualType self = has_self ? method->getParamDecl(0)->getType() : clang::QualType();
  const bool is_const =
      has_self ? self.getNonReferenceType().isConstQualified() : method->isConst();
  const bool is_by_default = llvm::any_of(method->getParent()->captures(), may_become_static);
  if (is_by_default) machine_.captures.push_back({"&"});
  for (const clang::LambdaCapture& capture : method->getParent()->captures()) {
    ++machine_.captured_pointers;
    const bool is_copy = capture.getCaptureKind() == clang::LCK_ByCopy ||
                         capture.getCaptureKind() == clang::LCK_StarThis;
    const bool moves = has_self && is_copy && !self->isReferenceType();
    if (capture.capturesThis()) {
      machine_.captures.push_back(moves ? capture_moved(capture, false) : Capture{"this"});
      continue;
    }
    if (!capture.capturesVariable())
      refuse(capture.getLocation(), "it captures a variable-length array");
    const clang::ValueDecl* variable = capture.getCapturedVar();
    if (objects_.find(variable->getLocation())) continue;
    const auto is_pack = [&](const clang::LambdaCapture& original) {
      return original.capturesVariable() &&
             original.getCapturedVar()->getLocation() == variable->getLocation() &&
             original.getCapturedVar()->isParameterPack();
    };
    const std::string name = variable->getNameAsString();
    const bool expands = llvm::any_of(
        llvm::cast<clang::CXXMethodDecl>(source_.written).getParent()->captures(), is_pack);
    if (moves) {
      machine_.captures.push_back(capture_moved(capture, expands));
    } else if (!is_by_default) {
      machine_.captures.push_back({"&" + name + (expands ? "..." : "")});
    }
    objects_.bind(
        variable->getLocation(),
        objects_.add({.kind = expands ? Object::Kind::captured_pack : Object::Kind::captured,
                      .ast_type = variable->getType(),
                      .name = name,
                      .type = has_self && !expands ? name_captured_type(*variable) : "",
                      .is_read_only = !expands && is_copy && is_const}));
  }
}

// Clang lets only a coroutine, or a function marked as a wrapper, return a coro_return_type.
void Builder::mark_as_wrapper() {
  const auto* result = source_.function.getReturnType()->getAsRecordDecl();
  machine_.ramp.is_wrapper = result != nullptr && result->hasAttr<clang::CoroReturnTypeAttr>();
  if (!machine_.ramp.is_wrapper) return;
  const Tokens& tokens = source_.tokens;
  const clang::FunctionDecl& written = source_.written;
  unsigned token = span_of(tokens, written.getInnerLocStart()).first;
  if (const auto* method = dyn_cast<clang::CXXMethodDecl>(&written);
      method != nullptr && method->getParent()->isLambda()) {
    const auto parameters_end = tokens.find(written.getFunctionTypeLoc().getRParenLoc());
    token = parameters_end ? *parameters_end + 1 : tokens.next(token, clang::tok::arrow);
  }
  machine_.signature_edits.push_back(
      {{token, token}, "GALPI_LOWERED_WRAPPER " + tokens.spelling(token)});
}

void Builder::add_steps() {
  using Point = Expressions::Point;
  Code first;
  machine_.start = steps_.capture([&] {
    first =
        expressions_.await(suspension_in(source_.coroutine.getInitSuspendStmt()), Point::initial);
  });
  // That part is a function of its own, which has no scratch space.
  for (ObjectId id = 0; id < objects_.all().size(); ++id) objects_[id].address_taken = true;
  machine_.body = steps_.capture([&] {
    steps_.add(step::Evaluate{{first}});
    expressions_.end_full_expression();
    statements_.lower_body();
  });
  machine_.end = steps_.capture([&] {
    const auto& last = suspension_in(source_.coroutine.getFinalSuspendStmt());
    steps_.add(step::Evaluate{{expressions_.await(last, Point::final)}});
    expressions_.end_full_expression();
  });
  machine_.catches = source_.coroutine.getExceptionHandler() != nullptr;
}

void Builder::describe_ramp() {
  const clang::CoroutineBodyStmt& coroutine = source_.coroutine;
  const clang::Expr* allocation = coroutine.getAllocate()->IgnoreImplicit();
  Ramp& ramp = machine_.ramp;
  ramp.has_this = method_with_object() != nullptr;
  ramp.promise_allocates = isa<clang::CXXMethodDecl>(callee_of(allocation));
  ramp.allocation_takes_arguments = ramp.promise_allocates && has_written_arguments(allocation, 1);
  ramp.allocation_may_fail = coroutine.getReturnStmtOnAllocFailure() != nullptr;
  ramp.promise_takes_arguments = has_written_arguments(coroutine.getPromiseDecl()->getInit(), 0);
}

Machine Builder::run() {
  check_directives(source_.tokens, source_.survey.body);
  objects_.add({.kind = Object::Kind::promise,
                .ast_type = source_.coroutine.getPromiseDecl()->getType(),
                .name = "promise",
                .member = "promise"});
  add_parameters();
  add_captures();
  name_promise();
  mark_as_wrapper();
  describe_ramp();
  add_steps();

  machine_.tokens = &source_.tokens;
  machine_.written = &source_.written;
  machine_.instance = &source_.function;
  machine_.body_tokens = source_.survey.body;
  machine_.names = names_.own();
  machine_.objects = objects_.all();
  machine_.destructible_count = objects_.destructible_count();
  prelude_.give_to(machine_);
  expressions_.give_to(machine_);
  machine_.hands_over = llvm::any_of(llvm::drop_begin(machine_.labels), [](const Label& label) {
    return label.suspension->getSuspendExpr()->getType()->isPointerType();
  });
  for (const Closure& closure : machine_.closures) {
    if (closure.factory.empty() || !closure.uses_this) continue;
    machine_.captures.push_back({closure.factory});
    ++machine_.captured_pointers;
  }
  lay_out(machine_);
  return std::move(machine_);
}

}  // namespace

Machine build_machine(const Tokens& tokens, const FinishedEdits& finished,
                      const clang::FunctionDecl& written, const clang::FunctionDecl& instance) {
  const Source source(tokens, finished, written, instance);
  return Builder(source).run();
}

}  // namespace galpi::tool
