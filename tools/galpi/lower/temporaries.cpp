// The half of Expressions that puts values into slots.

#include <clang/AST/TypeLoc.h>
#include <llvm/Support/SaveAndRestore.h>

#include "lower/expressions.hpp"

namespace galpi::tool {
namespace {

using llvm::dyn_cast;
using llvm::isa;
using Role = Operand::Role;

bool has_explicit_constructor(const clang::CXXRecordDecl& record) {
  return llvm::any_of(record.decls(), [](const clang::Decl* member) {
    const auto* constructor =
        llvm::dyn_cast_or_null<clang::CXXConstructorDecl>(member->getAsFunction());
    return isa<clang::UsingDecl>(member) ||
           (constructor != nullptr && constructor->getExplicitSpecifier().isSpecified());
  });
}

// Whether `T(x)` might choose another way from x to T than `T t = x` does.
bool depends_on_copy_initialisation(clang::QualType type, clang::QualType from) {
  const clang::CXXRecordDecl* target = type->getAsCXXRecordDecl();
  const clang::CXXRecordDecl* source = from->getAsCXXRecordDecl();
  if (target == source) return false;
  if (source != nullptr && !source->getVisibleConversionFunctions().empty()) return true;
  return target != nullptr && !is_in_standard_library(target) && has_explicit_constructor(*target);
}

bool has_extended_temporary(const clang::Stmt* node, const clang::VarDecl& variable) {
  const auto* temporary = dyn_cast<clang::MaterializeTemporaryExpr>(node);
  return (temporary != nullptr && temporary->getExtendingDecl() == &variable) ||
         llvm::any_of(evaluated_children(node), [&](const clang::Stmt* child) {
           return has_extended_temporary(child, variable);
         });
}

bool has_extended_default(const clang::Stmt* node, const clang::VarDecl& variable) {
  if (isa<clang::CXXDefaultArgExpr>(node)) return has_extended_temporary(node, variable);
  return llvm::any_of(evaluated_children(node), [&](const clang::Stmt* child) {
    return has_extended_default(child, variable);
  });
}

// `decltype(text)`, adjusted to be `type`.
std::optional<Code> deduce(const clang::ASTContext& context, clang::QualType type,
                           const clang::Expr& shown, const Code& text) {
  const clang::QualType from = shown.getType();
  const clang::QualType core = type.getNonReferenceType();
  const bool is_slot = isa<clang::MaterializeTemporaryExpr>(shown);
  if (!is_slot && context.hasSameType(context.getReferenceQualifiedType(&shown), type)) {
    const bool is_name = !shown.isPRValue() || isa<clang::DeclRefExpr, clang::MemberExpr>(shown);
    return is_name ? "decltype((" + text + "))" : "decltype(" + text + ")";
  }
  Code name;
  if (context.hasSameUnqualifiedType(core, from)) {
    name = "std::remove_cvref_t<decltype(" + text + ")>";
  } else if ((from->isArrayType() &&
              context.hasSameUnqualifiedType(core, context.getArrayDecayedType(from))) ||
             (from->isFunctionType() &&
              context.hasSameUnqualifiedType(core, context.getPointerType(from)))) {
    name = "std::decay_t<decltype(" + text + ")>";
  } else {
    return std::nullopt;
  }
  if (core.isVolatileQualified()) name = "volatile " + name;
  if (core.isConstQualified()) name = "const " + name;
  if (type->isReferenceType()) name += type->isLValueReferenceType() ? "&" : "&&";
  return name;
}

}  // namespace

std::string Expressions::type_for(clang::QualType type, const clang::Expr* source, const Code& text,
                                  const std::string& name) {
  const auto finish = [&](const std::string& spelled) {
    return as_simple_type(spelled) == spelled ? spelled : prelude_->alias(name, spelled, type);
  };
  const auto portable = prelude_->types.spell(type, true);
  if (portable && !source_->is_generic) return finish(*portable);
  if (source != nullptr && !text.empty() && !syntax_.is_bracketed(shown(source))) {
    // Deduce first, so that no closure gets a factory in vain.
    if (deduce(source_->context, type, *shown(source), "")) {
      return prelude_->alias(
          name, *deduce(source_->context, type, *shown(source), prelude_->in_type(text)), type);
    }
  }
  if (const auto spelled = portable ? portable : prelude_->types.spell(type))
    return finish(*spelled);
  refuse(source != nullptr ? source->getExprLoc() : source_->function.getLocation(),
         "the frame must hold an object of type '" + type.getAsString(prelude_->types.policy()) +
             "', which cannot be named here");
}

bool Expressions::can_pin(const clang::Expr* expr) {
  expr = without_pure_conversions(expr);
  if (expr->isGLValue()) return expr->isOrdinaryOrBitFieldObject() && !expr->refersToBitField();
  return moves_unobserved(expr->getType());
}

Code Expressions::pin(const Operand& operand) {
  if (operand.role == Role::discarded) {
    const Code text = lower_operand(operand, {.held = true});
    if (!text.is_one_value()) steps_->add(step::Evaluate{{text, source_of(operand.expr)}});
    return "";
  }
  const clang::Expr* expr = without_pure_conversions(operand.expr);
  if (!can_pin(expr)) {
    refuse(expr->getBeginLoc(),
           expr->isGLValue()
               ? "a bit-field is named before a suspension point and used after it"
               : "this object of type '" + expr->getType().getAsString(prelude_->types.policy()) +
                     "' is built before a suspension point, in a place that exists only after it; "
                     "give it a name first");
  }
  if (isa<clang::MaterializeTemporaryExpr>(expr)) return lower(expr, {.held = true});
  if (expr->isGLValue()) {
    const Code lvalue = pin_lvalue(expr, names_->numbered("reference"));
    return expr->isXValue() ? "std::move(" + lvalue + ")" : lvalue;
  }
  if (expr->getType()->isArrayType()) return lower(expr, {.held = true, .pins_all = true});
  // A bit-field is promoted by its width, which its value no longer has.
  if (expr->getSourceBitField() != nullptr) expr = operand.expr;
  const Temporary value = make_temporary(
      names_->numbered("value"), expr->getType().getUnqualifiedType(), expr, {.held = true});
  const bool is_scalar = expr->getType()->isScalarType();
  (*objects_)[value.id].address_taken = !is_scalar;
  return is_scalar && operand.role != Role::argument ? value.lvalue
                                                     : "std::move(" + value.lvalue + ")";
}

Code Expressions::pin_lvalue(const clang::Expr* expr, const std::string& name) {
  if (const auto* temporary = dyn_cast<clang::MaterializeTemporaryExpr>(expr)) {
    const Temporary made =
        make_temporary(name, expr->getType(), temporary->getSubExpr(), {.held = true});
    extend_life(*temporary, made.id);
    return made.lvalue;
  }
  if (expr->isLValue() && is_stable(expr, source_->context) && !needs_work(expr, {})) {
    return as_postfix(verbatim(expr));
  }
  return make_temporary(name, source_->context.getReferenceQualifiedType(expr), expr,
                        {.held = true})
      .lvalue;
}

// GNU's `({ ...; value; })`.
Code Expressions::lower_statements(const clang::StmtExpr& block) {
  const clang::QualType type = block.getType().getUnqualifiedType();
  if (!moves_unobserved(type) ||
      (!type->isVoidType() && !isa<clang::Expr>(block.getSubStmt()->body_back()))) {
    refuse(block.getBeginLoc(), "the value of this statement expression would have to be moved");
  }
  std::vector<ObjectId> outer = std::exchange(temporaries_, {});
  Code text = "void()";
  const auto keep_value = [&](const clang::Expr* last) {
    const ObjectId id = objects_->add({.ast_type = type, .name = names_->numbered("value")});
    add_construction(id, build(id, last, {}), last);
    end_full_expression();
    outer.push_back(id);
    text = "std::move(" + Code::value(id) + ")";
  };
  lower_block(*block.getSubStmt(),
              type->isVoidType() ? llvm::function_ref<void(const clang::Expr*)>() : keep_value);
  temporaries_ = std::move(outer);
  return text;
}

Code Expressions::pin_condition(const clang::Expr* expr, Mode mode) {
  Code text = lower(expr, mode);
  if (!shown(expr)->getType()->isBooleanType()) text = "static_cast<bool>(" + text + ")";
  const ObjectId id = objects_->add({.ast_type = source_->context.BoolTy,
                                     .name = names_->numbered("condition"),
                                     .type = "bool",
                                     .address_taken = false});
  temporaries_.push_back(id);
  add_construction(id, Code::value(id) + " = " + text, expr);
  return Code::value(id);
}

// A reference keeps its temporary alive. From C++23 on, a range-based `for` keeps all of its
// range's.
void Expressions::extend_life(const clang::MaterializeTemporaryExpr& temporary, ObjectId id) {
  if (initialising_ == nullptr || temporary.getExtendingDecl() != initialising_) return;
  std::erase(temporaries_, id);
  objects_->add_to_scope(id);
}

Code Expressions::materialise(const clang::MaterializeTemporaryExpr& temporary, Mode mode) {
  const clang::Expr* source = temporary.getSubExpr();
  const clang::Expr* written = syntax_.written(source);
  const bool is_as_written =
      written->isPRValue() && !syntax_.is_bracketed(written) &&
      source_->context.hasSameUnqualifiedType(written->getType(), temporary.getType());
  clang::Qualifiers ignored;
  const clang::QualType type =
      is_as_written ? written->getType()
                    : source_->context.getUnqualifiedArrayType(temporary.getType(), ignored);
  const Temporary made = make_temporary(names_->numbered("temporary"), type, source, mode);
  materialised_.insert(&temporary);
  extend_life(temporary, made.id);
  // What the compiler converted is passed as it was bound, lest another overload be a better match.
  if (!is_as_written && temporary.isLValue() && temporary.getType().isConstQualified()) {
    return "std::as_const(" + made.lvalue + ")";
  }
  return "std::move(" + made.lvalue + ")";
}

Expressions::Temporary Expressions::make_temporary(const std::string& name, clang::QualType type,
                                                   const clang::Expr* source, Mode mode) {
  const ObjectId id =
      objects_->add({.ast_type = type, .name = name, .address_taken = !type->isReferenceType()});
  const Code code =
      build(id, source, {.held = mode.held || !mode.is_inline, .is_inline = mode.is_inline});
  temporaries_.push_back(id);
  const Code lvalue = Code::value(id);
  if (mode.is_inline) return {id, Code::choice("(" + code + ", " + lvalue + ")", lvalue)};
  add_construction(id, code, source);
  return {id, lvalue};
}

void Expressions::spell_array_copy(const clang::ArrayInitLoopExpr& copy) {
  const clang::Expr* source = copy.getCommonExpr()->getSourceExpr();
  const std::uint64_t size = copy.getArraySize().getZExtValue();
  if (copy.getSubExpr()->getType()->isArrayType()) {
    refuse(source->getExprLoc(), "an array of arrays is copied for a structured binding");
  }
  const Code array = pin_lvalue(source, names_->numbered("array"));
  Code list;
  for (std::uint64_t i = 0; i < size; ++i) {
    const Code element = array + "[" + std::to_string(i) + "]";
    list += (i == 0 ? "" : ", ") + (source->isXValue() ? "std::move(" + element + ")" : element);
  }
  defined_[&copy] = "{" + list + "}";
}

bool Expressions::needs_slot(const clang::VarDecl& variable) {
  const clang::Expr* source = variable.getInit();
  if (!source_->has_await(source)) return false;
  if (aggregate_in_parts(source) != nullptr) return true;
  if (!has_extended_temporary(source, variable)) return false;
  const auto* whole =
      dyn_cast<clang::MaterializeTemporaryExpr>(without_pure_conversions(without_cleanups(source)));
  return whole == nullptr || has_extended_temporary(whole->getSubExpr(), variable) ||
         aggregate_in_parts(whole->getSubExpr()) != nullptr;
}

void Expressions::initialise(ObjectId id, const clang::VarDecl& variable) {
  const llvm::SaveAndRestore current(initialising_, &variable);
  const clang::Expr* source = variable.getInit();
  Mode mode;
  if (source != nullptr && !source_->has_await(source)) {
    // One statement keeps the other temporaries on the stack; with none, two are easier to read.
    const auto* whole = dyn_cast<clang::MaterializeTemporaryExpr>(
        without_pure_conversions(without_cleanups(source)));
    mode.is_inline = whole == nullptr || traits(whole->getSubExpr()).has_temporary;
  }
  if (source != nullptr && has_extended_default(source, variable)) mode = {.held = true};
  add_construction(id, build(id, source, mode, &variable), source);
  objects_->add_to_scope(id);
  end_full_expression();
}

void Expressions::add_construction(ObjectId id, Code code, const clang::Expr* source) {
  steps_->add(step::Construct{id, {std::move(code), source_of(source)}});
}

// The type of a variable whose class template's arguments are deduced, if it needs that deduction.
std::optional<std::string> Expressions::deduced_class(const Object& object,
                                                      const clang::VarDecl& variable,
                                                      const clang::Expr* source, const Code& text) {
  const clang::VarDecl* written = source_->survey.written_variables.lookup(variable.getLocation());
  if (written == nullptr || source == nullptr || text.empty()) return std::nullopt;
  const clang::TypeLoc name = written->getTypeSourceInfo()->getTypeLoc().getUnqualifiedLoc();
  if (!isa_and_nonnull<clang::DeducedTemplateSpecializationType>(
          name.getType()->getContainedDeducedType()) ||
      (!source_->is_generic && prelude_->types.spell(object.ast_type, true))) {
    return std::nullopt;
  }
  const Code call = copier_->copy(span_of(source_->tokens, name.getSourceRange())) +
                    (syntax_.is_bracketed(shown(source)) ? text : "(" + text + ")");
  return prelude_->alias(object.name,
                         (object.ast_type.isConstQualified() ? "const decltype(" : "decltype(") +
                             prelude_->in_type(call) + ")",
                         object.ast_type);
}

// Returns an expression that constructs the object, having added what must come before it.
Code Expressions::build(ObjectId id, const clang::Expr* source, Mode mode,
                        const clang::VarDecl* variable) {
  Object& object = (*objects_)[id];
  if (const clang::Expr* list = source == nullptr ? nullptr : aggregate_in_parts(source)) {
    if (object.type.empty()) object.type = type_for(object.ast_type, source, "", object.name);
    return build_in_parts(id, Code::value(id), list);
  }
  const auto array_copy = defined_.find(source == nullptr ? nullptr : without_cleanups(source));
  const bool is_array_copy = array_copy != defined_.end() && object.ast_type->isArrayType();
  const Code text = source == nullptr ? ""
                    : is_array_copy   ? array_copy->second
                                      : lower(source, mode);
  if (is_array_copy) object.type = type_for(object.ast_type, nullptr, "", object.name);
  if (object.type.empty() && variable != nullptr) {
    object.type = deduced_class(object, *variable, source, text).value_or("");
  }
  if (object.type.empty()) object.type = type_for(object.ast_type, source, text, object.name);
  if (object.ast_type->isReferenceType()) return Code::storage(id) + ".bind(" + text + ")";
  const bool is_direct = variable != nullptr && variable->isDirectInit();
  if (object.ast_type->isScalarType() && !object.ast_type.hasQualifiers() && !is_direct) {
    return text.empty() ? "" : Code::value(id) + " = " + text;
  }
  return construction(id, Code::storage(id), source, text);
}

Code Expressions::construction(ObjectId id, const Code& place, const clang::Expr* source,
                               const Code& text) {
  Object& object = (*objects_)[id];
  const std::string box = "galpi_lowered::Box<" + object.type + ">";
  const bool is_array = object.ast_type->isArrayType();
  Code code = "::new (" + place + ") ";
  if (text.empty()) {
    const auto* construct = llvm::dyn_cast_or_null<clang::CXXConstructExpr>(
        source == nullptr ? nullptr : shown(source));
    const bool is_default =
        object.kind != Object::Kind::part && (source == nullptr || construct != nullptr);
    code += (is_array ? box : object.type) + (is_default ? "" : "{}");
  } else if (is_array && isa<clang::CXXParenListInitExpr>(shown(source))) {
    code += box + "{{" + text.inside_brackets() + "}}";
  } else if (!is_array && syntax_.is_bracketed(shown(source))) {
    code += object.type + text;
  } else if (is_array ||
             (object.ast_type->isRecordType() &&
              depends_on_copy_initialisation(object.ast_type, shown(source)->getType()))) {
    code += box + "{" + text + "}";
  } else {
    code += object.type + "(" + text + ")";
  }
  return kept(id, code);
}

// Notes that the object is alive once `code`, which gives its address, has run.
Code Expressions::kept(ObjectId id, const Code& code) {
  if ((*objects_)[id].ast_type.isDestructedType() == clang::QualType::DK_none) return code;
  return names_->own().frame + ".keep(" + std::to_string(objects_->number(id)) + ", " + code + ")";
}

}  // namespace galpi::tool
