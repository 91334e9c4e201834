#include "lower/prelude.hpp"

namespace galpi::tool {

Prelude::Prelude(const Source& source, Names& names, const ObjectTable& objects,
                 const StepWriter& steps)
    : types(source.function, names.locals()),
      source_(&source),
      names_(&names),
      objects_(&objects),
      steps_(&steps) {
  for (const TemplateBinding& binding : template_bindings(source.written, source.function)) {
    if (binding.name.empty()) continue;
    if (binding.argument.getKind() == clang::TemplateArgument::Type) {
      types.add(binding.argument.getAsType(), binding.name);
    } else if (binding.argument.getKind() == clang::TemplateArgument::Pack) {
      for (const auto& [index, element] : llvm::enumerate(binding.argument.pack_elements())) {
        if (element.getKind() != clang::TemplateArgument::Type) break;
        require(Support::packs);
        types.add(element.getAsType(),
                  "galpi_lowered::At<" + std::to_string(index) + ", " + binding.name + "...>");
      }
    }
  }
}

void Prelude::add(Code declaration) {
  declarations_.push_back({.line = steps_->line(), .code = std::move(declaration)});
}

void Prelude::add_first(Code declaration) {
  declarations_.insert(declarations_.begin(),
                       {.line = steps_->line(), .code = std::move(declaration)});
}

std::string Prelude::alias(const std::string& stem, const Code& type, clang::QualType ast_type) {
  std::string name = names_->fresh(stem + (stem.ends_with('_') ? "type" : "_type"));
  add("using " + name + " = " + type + ";");
  types.add(ast_type, name);
  return name;
}

std::string Prelude::declared_type(ObjectId id) {
  const Object& object = objects_->all()[id];
  if (object.is_binding) return "std::remove_reference_t<" + object.type + ">";
  std::string& name = declared_types_[id];
  if (name.empty()) {
    // An alias, because it may be followed by `::` or stand before a declarator.
    const bool has_type = !object.type.empty() && object.kind != Object::Kind::captured;
    name = alias(object.name, has_type ? object.type : "decltype(" + object.name + ")",
                 object.ast_type);
  }
  return name;
}

Code Prelude::stand_in(ObjectId id) const {
  const Object& object = objects_->all()[id];
  if (object.is_pack()) return object.name;
  // GCC wants a capture of any variable that an alias names, wherever a lambda uses the alias.
  if (object.kind == Object::Kind::captured) {
    return "galpi_lowered::lvalue<" + object.captured_type() + ">()";
  }
  if (object.type.empty()) {
    refuse(source_->tokens.location(steps_->token()), "a variable's type depends on itself");
  }
  return "galpi_lowered::lvalue<" + object.type + ">()";
}

Code Prelude::call_factory(Closure& closure) {
  if (closure.factory.empty()) {
    closure.factory = names_->numbered("make_closure");
    add((closure.uses_this ? "const auto " : "static constexpr auto ") + closure.factory + " = " +
        closure.wrapped(objects_->all(), closure.uses_this ? "this" : "") + ";");
  }
  return closure.factory + in_type(closure.arguments(objects_->all()));
}

Code Prelude::in_type(const Code& code) {
  Code result;
  for (const Code::Piece& part : code.pieces()) {
    result += std::visit(
        Overloaded{[](const std::string& text) { return Code(text); },
                   [](piece::Line line) { return Code::of(line); },
                   [&](piece::Value value) { return stand_in(value.object); },
                   [&](const piece::Choice& choice) { return in_type(*choice.in_type); },
                   [&](piece::Lambda lambda) { return call_factory(closures_[lambda.closure]); },
                   [](const auto&) { return Code(); }},
        part);
  }
  return result;
}

Code Prelude::add_closure(Closure closure) {
  closures_.push_back(std::move(closure));
  return Code::of(piece::Lambda{static_cast<ClosureId>(closures_.size() - 1)});
}

void Prelude::give_to(Machine& machine) {
  machine.prelude = std::move(declarations_);
  machine.closures = std::move(closures_);
  machine.support = std::move(support_);
}

}  // namespace galpi::tool
