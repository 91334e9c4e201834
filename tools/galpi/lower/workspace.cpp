#include "lower/workspace.hpp"

#include <clang/AST/ASTContext.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <array>

namespace galpi::tool {
namespace {

// The members that every frame has.
constexpr std::array header_members = {"alive",  "destroy",   "drop",   "finish",  "forget",
                                       "handle", "holds_any", "keep",   "label",   "promise",
                                       "resume", "unwind",    "Header", "Promise", "Entries"};

std::string captured_type(const Object& object) {
  return (object.is_read_only ? "const " : "") +
         ("std::remove_reference_t<decltype(" + object.name + ")>");
}

// Whether a statement expression may leave the expression that it is in.
bool holds_jump(const clang::Stmt* node) {
  return llvm::isa<clang::BreakStmt, clang::ContinueStmt, clang::GotoStmt, clang::CoreturnStmt>(
             node) ||
         llvm::any_of(evaluated_children(node), holds_jump);
}

bool is_at_line_start(llvm::StringRef code) {
  for (;;) {
    code = code.rtrim(" \t");
    if (!code.ends_with({&mark_close, 1})) return code.ends_with("\n");
    const llvm::StringRef last = code.substr(code.rfind(mark_open));
    if (llvm::StringRef("vsactn").contains(last[1])) return false;
    code = code.drop_back(last.size());
  }
}

}  // namespace

Workspace::Workspace(const FileContext& file, const clang::FunctionDecl& written,
                     const clang::FunctionDecl& instance)
    : file(file),
      tokens(*file.tokens),
      written(written),
      function(instance),
      coroutine(*llvm::cast<clang::CoroutineBodyStmt>(instance.getBody())),
      context(instance.getASTContext()),
      is_generic(&written != &instance),
      survey(tokens, written, instance),
      types(instance, survey.local_names),
      token_(survey.body.first) {
  const unsigned first = tokens.find(written.getBeginLoc()).value_or(survey.body.first);
  for (unsigned i = std::min(first, survey.body.first); i <= survey.body.last; ++i) {
    if (tokens.is(i, clang::tok::identifier) && !tokens.is_qualified(i)) {
      identifiers_[tokens.identifier(i)].push_back(i);
    }
  }
  for (const TemplateBinding& binding : template_bindings(written, instance)) {
    identifiers_.try_emplace(binding.name);
    if (binding.name.empty()) continue;
    survey.local_names.insert(binding.name);
    if (binding.argument.getKind() == clang::TemplateArgument::Type) {
      types.add(binding.argument.getAsType(), binding.name);
    } else if (binding.argument.getKind() == clang::TemplateArgument::Pack) {
      for (const auto& [index, element] : llvm::enumerate(binding.argument.pack_elements())) {
        if (element.getKind() != clang::TemplateArgument::Type) break;
        result.support.insert(Support::packs);
        types.add(element.getAsType(),
                  "galpi_lowered::At<" + std::to_string(index) + ", " + binding.name + "...>");
      }
    }
  }
  frame_type = fresh("Frame");
  frame = fresh("frame");
  scratch = fresh("scratch");
  run = fresh("run");
}

std::string Workspace::fresh(const std::string& wanted) {
  std::string name = wanted;
  for (unsigned suffix = 2; identifiers_.contains(name) || survey.local_names.contains(name) ||
                            tokens.is_macro(name) || !given_.insert(name).second;
       ++suffix) {
    name = wanted + (wanted.ends_with('_') ? "" : "_") + std::to_string(suffix);
  }
  // The new name may hide that of a type.
  survey.local_names.insert(name);
  return name;
}

std::string Workspace::numbered(const std::string& stem) {
  return fresh(stem + std::to_string(++counters_[stem]));
}

bool Workspace::is_local_to(llvm::StringRef name, Span scope) const {
  const auto is_own_local = [&](clang::SourceLocation declared) {
    const auto token = tokens.find(declared);
    return token && survey.body.contains(*token);
  };
  for (const unsigned token : identifiers_.lookup(name)) {
    if (scope.contains(token) || !survey.body.contains(token)) continue;
    const auto use = survey.variable_at.find(token);
    const bool is_local = use != survey.variable_at.end()
                              ? is_own_local(use->second)
                              : survey.written_variables.contains(tokens.location(token));
    if (!is_local) return false;
  }
  return true;
}

bool Workspace::claim(llvm::StringRef name, Span scope) {
  return is_local_to(name, scope) && given_.insert(name).second;
}

void Workspace::add_to_prelude(const std::string& declaration) {
  prelude += line_directive(token_) + declaration + "\n";
}

ObjectId Workspace::add(Object object) {
  if (object.source_name.empty()) object.source_name = object.name;
  if (object.kind != Object::Kind::part && object.kind != Object::Kind::promise)
    given_.insert(object.name);
  if (object.member.empty() && object.kind != Object::Kind::part) {
    const bool clashes = llvm::is_contained(header_members, object.name);
    object.member = clashes ? fresh(object.name + "_") : object.name;
  }
  objects.push_back(std::move(object));
  return static_cast<ObjectId>(objects.size() - 1);
}

void Workspace::emit(const std::string& code) {
  if (!is_at_line_start(code_)) code_ += '\n';
  code_ += line_directive(token_) + code;
}

std::string Workspace::capture(llvm::function_ref<void()> generate) {
  std::string outer = std::exchange(code_, {});
  generate();
  return std::exchange(code_, std::move(outer));
}

std::string Workspace::line_directive(unsigned token) const {
  return file.line_directives ? "#line " + std::to_string(tokens.line(token)) + "\n" : "";
}

std::string Workspace::drop(ObjectId id) const {
  const Object& object = objects[id];
  return "drop(" + std::to_string(*object.number) + ", " +
         (object.kind == Object::Kind::part ? object.name : mark(Mark::value, id)) + ");";
}

void Workspace::end_lives(std::vector<ObjectId> ids, bool reachable) {
  std::ranges::sort(ids, std::greater(), [&](ObjectId id) { return objects[id].number; });
  for (const ObjectId id : ids) {
    if (reachable && objects[id].number) emit(frame + "." + drop(id));
  }
  for (const ObjectId id : ids) append(mark(Mark::end, id));
}

std::string Workspace::choice(std::string running, std::string in_type) {
  choices_.emplace_back(std::move(running), std::move(in_type));
  return mark(Mark::choice, static_cast<unsigned>(choices_.size() - 1));
}

std::string Workspace::in_type(llvm::StringRef text) {
  return replace_marks(text, [&](Mark kind, unsigned number, llvm::StringRef) -> std::string {
    if (kind == Mark::choice) return in_type(choices_[number].second);
    if (kind == Mark::closure) {
      hoist(closures[number]);
      return closures[number].factory + "(" + in_type(arguments(closures[number])) + ")";
    }
    if (kind != Mark::value) return "";
    const Object& object = objects[number];
    if (object.is_pack()) return object.name;
    // GCC wants a capture of any variable that an alias names, wherever a lambda uses the alias.
    if (object.kind == Object::Kind::captured)
      return "galpi_lowered::lvalue<" + captured_type(object) + ">()";
    if (object.type.empty()) refuse(tokens.location(token_), "a variable's type depends on itself");
    return "galpi_lowered::lvalue<" + object.type + ">()";
  });
}

std::string Workspace::flatten(llvm::StringRef text) {
  return replace_marks(text, [&](Mark kind, unsigned number, llvm::StringRef) {
    if (kind == Mark::choice) return flatten(choices_[number].first);
    if (kind != Mark::closure) return mark(kind, number);
    const Closure& closure = closures[number];
    if (!closure.factory.empty()) return closure.factory + "(" + arguments(closure) + ")";
    const auto keeps_name = [&](ObjectId id) {
      const Object& input = objects[id];
      return input.name == input.source_name && input.kind != Object::Kind::temporary &&
             !(input.kind == Object::Kind::variable && input.ast_type->isReferenceType());
    };
    if (!llvm::all_of(closure.inputs, keeps_name)) {
      return wrapped(closure, "&") + "(" + arguments(closure) + ")";
    }
    std::string uses;
    for (const ObjectId id : closure.inputs) uses += mark(Mark::use, id);
    return uses + closure.text;
  });
}

std::string Workspace::in_closure(llvm::StringRef text, std::vector<ObjectId>& inputs) {
  return replace_marks(text, [&](Mark kind, unsigned number, llvm::StringRef) -> std::string {
    if (kind == Mark::choice) return in_closure(choices_[number].first, inputs);
    if (kind == Mark::closure) {
      llvm::append_range(inputs, closures[number].inputs);
      return closures[number].text;
    }
    if (kind == Mark::slot) {
      refuse(tokens.location(token_), "a lambda's capture needs a temporary of its own");
    }
    if (kind != Mark::value && kind != Mark::use) return mark(kind, number);
    inputs.push_back(number);
    return kind == Mark::value ? objects[number].source_name : "";
  });
}

// The lambda, inside another that gives its inputs the names that they have in the source.
std::string Workspace::wrapped(const Closure& closure, const std::string& captures) {
  if (!closure.obstacle.empty()) refuse(closure.place, closure.obstacle);
  std::vector<std::string> parameters;
  for (const ObjectId id : closure.inputs) {
    const Object& input = objects[id];
    if (input.kind == Object::Kind::static_local) {
      if (captures == "&") continue;
      refuse(closure.place, "a closure that is kept in the frame uses the static variable '" +
                                input.name + "', whose initialiser is not constant");
    }
    if (input.kind == Object::Kind::pack) {
      parameters.push_back("decltype(" + input.name + ")&&... " + input.name);
    } else if (input.kind == Object::Kind::captured_pack) {
      refuse(closure.place, "a closure that is kept in the frame uses a captured pack");
    } else if (input.kind == Object::Kind::captured) {
      parameters.push_back(captured_type(input) + "& " + input.name);
    } else {
      parameters.push_back(reference_to(input) + " " + input.source_name);
    }
  }
  return "[" + captures + "](" + llvm::join(parameters, ", ") + ") {\nreturn " + closure.text +
         ";\n}";
}

std::string Workspace::arguments(const Closure& closure) const {
  std::vector<std::string> texts;
  for (const ObjectId id : closure.inputs) {
    const Object& input = objects[id];
    if (input.kind == Object::Kind::pack) {
      texts.push_back("std::forward<decltype(" + input.name + ")>(" + input.name + ")...");
    } else if (input.kind != Object::Kind::static_local) {
      texts.push_back(mark(Mark::value, id));
    }
  }
  return llvm::join(texts, ", ");
}

void Workspace::hoist(Closure& closure) {
  if (!closure.factory.empty()) return;
  closure.factory = numbered("make_closure");
  add_to_prelude((closure.uses_this ? "const auto " : "static constexpr auto ") + closure.factory +
                 " = " + wrapped(closure, closure.uses_this ? "this" : "") + ";");
}

std::string Workspace::alias(const std::string& stem, const std::string& type,
                             clang::QualType ast_type) {
  std::string name = fresh(stem + (stem.ends_with('_') ? "type" : "_type"));
  add_to_prelude("using " + name + " = " + type + ";");
  types.add(ast_type, name);
  return name;
}

std::string Workspace::declared_type(ObjectId id) {
  const Object& object = objects[id];
  if (object.is_binding) return "std::remove_reference_t<" + object.type + ">";
  std::string& name = declared_types_[id];
  if (name.empty()) {
    // An alias, because it may be followed by `::` or stand before a declarator.
    name = alias(object.name, object.type.empty() ? "decltype(" + object.name + ")" : object.type,
                 object.ast_type);
  }
  return name;
}

bool Workspace::has_await(const clang::Stmt* node) {
  if (node == nullptr) return false;
  if (llvm::isa<clang::CoroutineSuspendExpr>(node)) return true;
  if (llvm::isa<clang::StmtExpr>(node) && holds_jump(node)) return true;
  if (const auto known = has_await_.find(node); known != has_await_.end()) return known->second;
  const bool found =
      llvm::any_of(evaluated_children(node), [&](const auto* child) { return has_await(child); });
  has_await_[node] = found;
  return found;
}

std::string reference_to(const Object& object) {
  return as_simple_type(llvm::StringRef(object.type).rtrim("& ").str()) + "&";
}

}  // namespace galpi::tool
