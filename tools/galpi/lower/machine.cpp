#include "lower/machine.hpp"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/TypeLoc.h>
#include <llvm/ADT/StringExtras.h>

#include "lower/layout.hpp"
#include "lower/statements.hpp"

namespace galpi::tool {
namespace {

using llvm::dyn_cast;
using llvm::isa;

// Between the code that awaits initial_suspend() and the resume function's.
constexpr char part_separator = '\f';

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

/// Puts the parts of one state machine together.
class Assembler {
 public:
  Assembler(const FileContext& file, const clang::FunctionDecl& written,
            const clang::FunctionDecl& instance)
      : work_(file, written, instance),
        printer_(work_),
        expressions_(work_, printer_),
        declarations_(work_, printer_, expressions_),
        statements_(work_, printer_, expressions_, declarations_) {}

  Machine run();

 private:
  void name_promise();
  void add_parameters();
  std::string name_parameter(const clang::ParmVarDecl& parameter);
  void add_captures();
  void emit_machine();
  [[nodiscard]] std::string frame_struct(const Layout& layout);
  [[nodiscard]] std::string unwind_function(const Layout& layout);
  [[nodiscard]] std::string resume_function(const Layout& layout, llvm::StringRef code);
  [[nodiscard]] std::string ramp(const std::string& resume, const std::string& begin);
  [[nodiscard]] std::vector<std::string> arguments(bool from_frame) const;
  [[nodiscard]] const clang::CXXMethodDecl* method_with_object() const;

  Workspace work_;
  Printer printer_;
  Expressions expressions_;
  Declarations declarations_;
  Statements statements_;
  std::string result_type_;
  std::string promise_type_;
  std::vector<ObjectId> parameters_;
  std::vector<std::string> captures_;
  unsigned captured_pointers_ = 0;
};

const clang::CXXMethodDecl* Assembler::method_with_object() const {
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&work_.function);
  return method != nullptr && method->isImplicitObjectMemberFunction() &&
                 !method->getParent()->isLambda()
             ? method
             : nullptr;
}

void Assembler::name_promise() {
  const clang::QualType result = work_.function.getReturnType();
  const auto spelled = work_.is_generic ? std::nullopt : work_.types.spell(result, true);
  if (spelled) {
    result_type_ = *spelled;
  } else if (const auto* conversion = dyn_cast<clang::CXXConversionDecl>(&work_.written)) {
    result_type_ = conversion->getConversionType().getAsString(work_.types.policy());
  } else {
    const clang::TypeLoc type = work_.written.getFunctionTypeLoc().getReturnLoc();
    result_type_ = (result.isConstQualified() ? "const " : "") +
                   printer_.print_hoisted(span_of(work_.tokens, type.getSourceRange()));
  }

  const clang::QualType promise = work_.coroutine.getPromiseDecl()->getType();
  const auto is_promise = [&](const clang::NamedDecl* member) {
    const auto* type = dyn_cast<clang::TypeDecl>(member);
    return type != nullptr &&
           work_.context.hasSameType(work_.context.getTypeDeclType(type), promise);
  };
  const clang::CXXRecordDecl* record = result->getAsCXXRecordDecl();
  std::string text;
  if (record != nullptr &&
      llvm::any_of(record->lookup(&work_.context.Idents.get("promise_type")), is_promise)) {
    llvm::StringRef owner = result_type_;
    owner.consume_front("const ");
    text = (work_.is_generic && !owner.starts_with("typename") ? "typename " : "") + owner.str() +
           "::promise_type";
  } else {
    std::vector<std::string> types{result_type_};
    if (const clang::CXXMethodDecl* method = method_with_object()) {
      types.emplace_back(method->getRefQualifier() == clang::RQ_RValue
                             ? "decltype(std::move(*this))"
                             : "decltype(*this)");
    } else if (const auto* call = dyn_cast<clang::CXXMethodDecl>(&work_.function);
               call != nullptr && call->isInstance()) {
      types.emplace_back("galpi_lowered::Run&");  // A closure cannot name its own type.
    }
    for (const ObjectId id : parameters_) {
      const Object& parameter = work_.objects[id];
      types.push_back("std::remove_cv_t<decltype(" + parameter.name + ")>" +
                      (parameter.kind == Object::Kind::pack ? "..." : ""));
    }
    const auto named = work_.is_generic ? std::nullopt : work_.types.spell(promise, true);
    text = named.value_or("typename std::coroutine_traits<" + llvm::join(types, ", ") +
                          ">::promise_type");
  }
  promise_type_ = work_.fresh("Promise");
  work_.prelude.insert(0, "using " + promise_type_ + " = " + text + ";\n");
  work_.objects[Workspace::promise].type = promise_type_;
  work_.types.add(promise, promise_type_);
}

std::string Assembler::name_parameter(const clang::ParmVarDecl& parameter) {
  if (parameter.getIdentifier() != nullptr) return parameter.getNameAsString();
  // The location of an unnamed parameter is that of the token after where its name would be.
  const unsigned after = span_of(work_.tokens, parameter.getLocation()).first;
  std::string name = work_.numbered("parameter");
  work_.result.signature_edits.push_back(
      {{after, after}, " " + name + work_.tokens.spelling(after)});
  return name;
}

void Assembler::add_parameters() {
  if (work_.function.isVariadic()) refuse(work_.function.getLocation(), "it takes `...`");

  for (const clang::ParmVarDecl* written : work_.written.parameters()) {
    Object object{.kind = Object::Kind::parameter,
                  .ast_type = written->getType(),
                  .name = name_parameter(*written)};
    const auto made = parameters_for(*written, work_.written, work_.function);
    for (const clang::ParmVarDecl* parameter : made)
      object.elements.push_back(parameter->getType());
    if (made.empty() && !written->isParameterPack())
      refuse(written->getLocation(), "an unnamed parameter follows an unnamed pack");
    const std::string declared = "decltype(" + object.name + ")";
    if (written->isParameterPack()) {
      work_.result.support.insert(Support::packs);
      object.kind = Object::Kind::pack;
      object.member = work_.fresh(object.name + "_pack");
      object.type = work_.fresh(object.member + "_type");
      work_.add_to_prelude("using " + object.type + " = galpi_lowered::Pack<" + declared + "...>;");
      for (const auto& [index, type] : llvm::enumerate(object.elements)) {
        work_.types.add(type,
                        "galpi_lowered::At<" + std::to_string(index) + ", " + declared + "...>");
      }
    } else {
      object.ast_type = object.elements.front();
      const auto text = declarations_.written_type(*written);
      object.type = text ? *text : work_.alias(object.name, declared, object.ast_type);
      work_.types.add(object.ast_type, object.type);
    }
    parameters_.push_back(work_.add(std::move(object)));
    work_.object_of[written->getLocation()] = parameters_.back();
    for (const auto* parameter : made)
      work_.object_of[parameter->getLocation()] = parameters_.back();
  }
}

// The resume function is a lambda, so that `this`, members and captures mean what they did.
void Assembler::add_captures() {
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&work_.function);
  if (method_with_object() != nullptr) {
    captures_.emplace_back("this");
    ++captured_pointers_;
  }
  if (method == nullptr || !method->getParent()->isLambda()) return;
  for (const clang::LambdaCapture& capture : method->getParent()->captures()) {
    ++captured_pointers_;
    if (capture.capturesThis()) {
      captures_.emplace_back("this");
      continue;
    }
    if (!capture.capturesVariable())
      refuse(capture.getLocation(), "it captures a variable-length array");
    const clang::ValueDecl* variable = capture.getCapturedVar();
    if (work_.object_of.contains(variable->getLocation())) continue;
    const auto is_pack = [&](const clang::LambdaCapture& original) {
      return original.capturesVariable() &&
             original.getCapturedVar()->getLocation() == variable->getLocation() &&
             original.getCapturedVar()->isParameterPack();
    };
    const std::string name = variable->getNameAsString();
    const bool expands = llvm::any_of(
        llvm::cast<clang::CXXMethodDecl>(work_.written).getParent()->captures(), is_pack);
    captures_.push_back("&" + name + (expands ? "..." : ""));
    work_.object_of[variable->getLocation()] =
        work_.add({.kind = expands ? Object::Kind::captured_pack : Object::Kind::captured,
                   .ast_type = variable->getType(),
                   .name = name,
                   .is_read_only = !expands && capture.getCaptureKind() == clang::LCK_ByCopy &&
                                   method->isConst()});
  }
}

void Assembler::emit_machine() {
  using Point = Expressions::Point;
  const std::string first =
      expressions_.await(suspension_in(work_.coroutine.getInitSuspendStmt()), Point::initial);
  // That part is a function of its own, which has no scratch space.
  for (Object& object : work_.objects) object.address_taken = true;
  work_.append({part_separator});

  const std::string body = work_.capture([&] {
    work_.emit(first + ";");
    expressions_.end_full_expression();
    work_.emit("");
    statements_.lower_body();
  });
  const bool catches = work_.coroutine.getExceptionHandler() != nullptr;
  work_.locate(work_.survey.body.first);
  work_.emit(catches ? "try {" : "{");
  if (catches && work_.destructible_count > 0) {
    work_.emit("const galpi_lowered::Unwind<" + work_.frame_type + "> " + work_.fresh("unwind") +
               "{" + work_.frame + ", " + work_.run + ", 0};");
  }
  work_.emit(dispatch_switch(work_));
  work_.append(body);
  work_.locate(work_.survey.body.last);
  work_.emit("}");
  if (catches) {
    work_.append(" catch (...) {");
    work_.emit(work_.frame + ".finish();");
    work_.emit(mark(Mark::value, Workspace::promise) + ".unhandled_exception();");
    work_.emit("}");
  }
  work_.emit(
      expressions_.await(suspension_in(work_.coroutine.getFinalSuspendStmt()), Point::final) + ";");
  expressions_.end_full_expression();
  work_.emit("return galpi_lowered::ended();");
}

std::string Assembler::unwind_function(const Layout& layout) {
  std::vector<ObjectId> by_number(work_.destructible_count);
  for (ObjectId id = 0; id < work_.objects.size(); ++id) {
    if (const auto number = work_.objects[id].number) by_number[*number] = id;
  }
  const std::string first = work_.fresh("first");
  std::string code = "void unwind(unsigned " + first + ") {\n";
  for (unsigned number = work_.destructible_count; number-- > 0;) {
    code += "this->" + layout.render_in_frame(work_.drop(by_number[number])) + "\n";
    if (number > 0 && work_.unwind_depths.contains(number)) {
      code += "if (" + first + " == " + std::to_string(number) + ") return;\n";
    }
  }
  return code + "}\n";
}

std::string forwarded(const Object& parameter) {
  if (parameter.kind == Object::Kind::pack) {
    return "std::forward<decltype(" + parameter.name + ")>(" + parameter.name + ")...";
  }
  if (parameter.type.ends_with('&') && !parameter.type.ends_with("&&")) return parameter.name;
  return "std::forward<" + parameter.type + ">(" + parameter.name + ")";
}

std::string Assembler::frame_struct(const Layout& layout) {
  std::vector<std::string> declared;
  std::vector<std::string> initialised;
  std::string members;
  for (const ObjectId id : parameters_) {
    const Object& parameter = work_.objects[id];
    if (parameter.kind == Object::Kind::pack) {
      declared.push_back("decltype(" + parameter.name + ")&&... " + parameter.name);
    } else {
      declared.push_back(parameter.type + (parameter.type.ends_with('&') ? " " : "&& ") +
                         parameter.name);
    }
    initialised.push_back(parameter.member + "(" + forwarded(parameter) + ")");
    members += parameter.type + " " + parameter.member + ";\n";
  }
  std::string code = "struct " + work_.frame_type + " : galpi_lowered::Header<" + promise_type_ +
                     ", " + std::to_string(work_.destructible_count) + "> {\n";
  // Even an empty constructor keeps the slots from being zeroed.
  code += (declared.empty() ? "" : "explicit ") + work_.frame_type + "(" +
          llvm::join(declared, ", ") + ")" + (declared.empty() ? "" : " : ") +
          llvm::join(initialised, ", ") + " {}\n";
  return code + members + layout.frame_slots() + unwind_function(layout) + "};\n";
}

std::string Assembler::resume_function(const Layout& layout, llvm::StringRef code) {
  for (const Closure& closure : work_.closures) {
    if (closure.factory.empty() || !closure.uses_this) continue;
    captures_.push_back(closure.factory);
    ++captured_pointers_;
  }
  std::string body = "galpi_lowered::Run " + work_.run + "{" + work_.frame + ".label};\n" +
                     layout.locals() + layout.render(code).substr(1) + "\n";
  for (const ObjectId id : llvm::reverse(parameters_)) {
    const Object& pack = work_.objects[id];
    if (pack.kind != Object::Kind::pack) continue;
    body = llvm::join_items("", "return ", work_.frame, ".", pack.member, ".apply([&](decltype(",
                            pack.name, ")&&... ", pack.name, ") -> galpi_lowered::Next {\n", body,
                            "});\n");
  }
  return "[" + llvm::join(captures_, ", ") + "](" + work_.frame_type + "& " + work_.frame +
         ") -> galpi_lowered::Next {\n" + body + "}";
}

// What operator new and the promise's constructor are offered.
std::vector<std::string> Assembler::arguments(bool from_frame) const {
  std::vector<std::string> texts;
  if (method_with_object() != nullptr) texts.emplace_back("*this");
  for (const ObjectId id : parameters_) {
    const Object& parameter = work_.objects[id];
    if (parameter.kind == Object::Kind::pack) {
      texts.push_back(parameter.name + "...");
    } else {
      texts.push_back(from_frame ? work_.frame + "." + parameter.member : parameter.name);
    }
  }
  return texts;
}

std::string Assembler::ramp(const std::string& resume, const std::string& begin) {
  const clang::CoroutineBodyStmt& coroutine = work_.coroutine;
  const std::string machine = work_.fresh("Machine");
  const std::string ramp = work_.fresh("ramp");
  const bool may_fail = coroutine.getReturnStmtOnAllocFailure() != nullptr;
  const clang::Expr* allocation = coroutine.getAllocate()->IgnoreImplicit();
  const bool is_own = isa<clang::CXXMethodDecl>(callee_of(allocation));
  std::vector<std::string> passed{machine + "::size()"};
  if (is_own && has_written_arguments(allocation, 1)) llvm::append_range(passed, arguments(false));
  if (!is_own && may_fail) passed.emplace_back("std::nothrow");

  std::string code = "using " + machine + " = galpi_lowered::Machine<" + work_.frame_type +
                     ", decltype(" + resume +
                     "), galpi_lowered::HandsOver::" + (work_.hands_over ? "yes" : "no") + ">;\n";
  code += "galpi_lowered::Ramp<" + machine + "> " + ramp + "{" + (is_own ? promise_type_ : "") +
          "::operator new(" + llvm::join(passed, ", ") + ")};\n";
  if (may_fail) {
    code += "if (" + ramp + ".memory == nullptr) return " + promise_type_ +
            "::get_return_object_on_allocation_failure();\n";
  }
  code +=
      work_.frame_type + "& " + work_.frame + " = galpi_lowered::create(" + ramp + ", " + resume;
  for (const ObjectId id : parameters_) code += ", " + forwarded(work_.objects[id]);
  code += ");\n";

  std::string promise = "::new (" + work_.frame + ".promise) " + promise_type_;
  if (has_written_arguments(coroutine.getPromiseDecl()->getInit(), 0)) {
    promise += "(" + llvm::join(arguments(true), ", ") + ")";
    for (const ObjectId id : parameters_) {
      const Object& pack = work_.objects[id];
      if (pack.kind != Object::Kind::pack) continue;
      promise = llvm::join_items("", work_.frame, ".", pack.member, ".apply([&](auto&&... ",
                                 pack.name, ") { ", promise, "; })");
    }
  }
  return code + promise + ";\n" + "return galpi_lowered::start<" + result_type_ + ">(" + ramp +
         ", [&" + work_.frame + "]() -> galpi_lowered::Next {\ngalpi_lowered::Run " + work_.run +
         "{0};" + begin + "\nreturn " + work_.frame + ".handle();\n});\n";
}

Machine Assembler::run() {
  work_.result.support.insert(Support::machine);
  work_.add({.kind = Object::Kind::promise,
             .ast_type = work_.coroutine.getPromiseDecl()->getType(),
             .name = "promise",
             .member = "promise"});
  add_parameters();
  add_captures();
  name_promise();
  const std::string code = work_.flatten(work_.capture([&] { emit_machine(); }));
  const Layout layout(work_, code);
  const auto [begin, body] = llvm::StringRef(code).split(part_separator);

  const std::string resume = work_.fresh("resume");
  const std::string here = work_.line_directive(work_.survey.body.first);
  std::string text = here + work_.prelude + here + frame_struct(layout);
  text += here + "const auto " + resume + " = " + resume_function(layout, body) + ";\n";
  text += here + ramp(resume, layout.render(begin));
  work_.result.statements = std::move(text);
  layout.describe(captured_pointers_);
  return std::move(work_.result);
}

}  // namespace

Machine build_machine(const FileContext& file, const clang::FunctionDecl& written,
                      const clang::FunctionDecl& instance) {
  return Assembler(file, written, instance).run();
}

}  // namespace galpi::tool
