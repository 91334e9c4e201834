#include "lower/declarations.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/TypeLoc.h>
#include <llvm/ADT/StringExtras.h>

namespace galpi::tool {
namespace {

using llvm::dyn_cast;
using llvm::isa;

llvm::SmallVector<const clang::VarDecl*, 2> variables_of(const clang::DeclStmt& statement) {
  llvm::SmallVector<const clang::VarDecl*, 2> variables;
  for (const clang::Decl* decl : statement.decls()) {
    if (const auto* variable = dyn_cast<clang::VarDecl>(decl)) variables.push_back(variable);
  }
  return variables;
}

// A constructor sees `this`, though nothing else takes the object's address.
bool may_keep_own_address(clang::QualType type) {
  const clang::CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  return record != nullptr &&
         (!record->isAggregate() || !record->isTrivial() || record->getNumBases() > 0 ||
          llvm::any_of(record->fields(),
                       [](const auto* field) { return may_keep_own_address(field->getType()); }));
}

}  // namespace

bool Declarations::stays(const clang::DeclStmt& statement, bool spans_suspension) const {
  if (spans_suspension) return false;
  if (!source_->has_await(&statement)) return true;
  const auto* variable =
      statement.isSingleDecl() ? dyn_cast<clang::VarDecl>(statement.getSingleDecl()) : nullptr;
  return variable != nullptr && !expressions_->needs_slot(*variable);
}

void Declarations::lower(const clang::DeclStmt& statement, Span span, bool spans_suspension) {
  const auto variables = variables_of(statement);
  const std::string end = source_->tokens.is(span.last, clang::tok::semi) ? "" : ";";
  if (stays(statement, spans_suspension)) {
    std::vector<CodeEdit> edits;
    if (source_->has_await(&statement)) {
      const clang::Expr* source = variables.front()->getInit();
      edits.push_back({expressions_->syntax().span(source), expressions_->rest(source)});
    }
    steps_->add(step::Copy{{copier_->copy(span, std::move(edits)) + end, span}});
    expressions_->end_full_expression();
    return;
  }
  if (llvm::all_of(variables, [&](const auto* each) { return is_constant(*each, span); })) {
    if (isa<clang::StaticAssertDecl>(*statement.decl_begin())) {
      steps_->add(step::Copy{{copier_->copy(span), span}});
    } else {
      hoist(statement, span);
      steps_->add(step::Copy{{.source = span}});
    }
    return;
  }
  const bool is_static = !variables.front()->hasLocalStorage();
  for (const clang::Decl* decl : statement.decls()) {
    if (const auto* variable = dyn_cast<clang::VarDecl>(decl)) {
      is_static ? add_static(*variable) : static_cast<void>(add_variable(*variable));
    } else if (isa<clang::TagDecl>(decl) && !is_static) {
      hoist_tag(*llvm::cast<clang::TagDecl>(decl));
    } else {
      refuse(decl->getLocation(), "this is declared in the same statement as a variable");
    }
  }
  if (is_static) steps_->add(step::Copy{{copier_->copy(span) + end, span}});
}

// Whether it is the same, and has no effects, wherever it is initialised.
bool Declarations::is_constant(const clang::VarDecl& variable, Span span) const {
  if (variable.hasExternalStorage() || variable.isConstexpr()) return true;
  if (variable.hasLocalStorage()) {
    return variable.getType()->isIntegralOrEnumerationType() &&
           !source_->has_await(variable.getInit()) &&
           variable.isUsableInConstantExpressions(source_->context) &&
           source_->tokens.is(span.last, clang::tok::semi);
  }
  return variable.needsDestruction(source_->context) == clang::QualType::DK_none &&
         (!variable.hasInit() || variable.hasConstantInitialization());
}

std::string Declarations::name_for(const clang::NamedDecl& decl) {
  const Span scope{span_of(source_->tokens, decl.getLocation()).first, objects_->scope().last};
  const std::string name = decl.getNameAsString();
  return names_->claim(name, scope) ? name : names_->fresh(name);
}

std::string Declarations::rename_in_scope(const clang::NamedDecl& decl) {
  std::string name = name_for(decl);
  if (name == decl.getName()) return name;
  unfit_in_types_.insert(decl.getName());
  const Tokens& tokens = source_->tokens;
  const unsigned first = span_of(tokens, decl.getLocation()).first;
  for (unsigned i = first; i <= objects_->scope().last; ++i) {
    if (tokens.identifier(i) != decl.getName() || tokens.is_qualified(i)) continue;
    const bool is_other_variable =
        i != first && (source_->survey.written_variables.contains(tokens.location(i)) ||
                       (source_->survey.variable_at.contains(i) &&
                        source_->survey.variable_at.lookup(i) != decl.getLocation()));
    if (!is_other_variable) copier_->rename(i, name);
  }
  return name;
}

void Declarations::name_type(const clang::NamedDecl& decl) {
  if (const auto* choices = dyn_cast<clang::EnumDecl>(&decl);
      choices != nullptr && !choices->isScoped()) {
    for (const clang::EnumConstantDecl* each : choices->enumerators()) rename_in_scope(*each);
  }
  if (decl.getIdentifier() == nullptr) return;
  const auto* tag = dyn_cast<clang::TagDecl>(&decl);
  if (tag != nullptr && !tag->isFirstDecl()) return;
  const std::string name = rename_in_scope(decl);
  if (tag != nullptr) prelude_->types.add(source_->context.getTagDeclType(tag), name);
  if (const auto* alias = dyn_cast<clang::TypedefNameDecl>(&decl)) {
    prelude_->types.add(alias->getUnderlyingType(), name);
  }
}

void Declarations::check_directive(const clang::UsingDirectiveDecl& directive,
                                   unsigned token) const {
  const Tokens& tokens = source_->tokens;
  const Span scope{token, objects_->scope().last};
  for (unsigned i = source_->survey.body.first; i <= source_->survey.body.last; ++i) {
    const llvm::StringRef name = tokens.identifier(i);
    if (name.empty() || scope.contains(i) || tokens.is_qualified(i) ||
        names_->locals().contains(name)) {
      continue;
    }
    if (!directive.getNominatedNamespace()->lookup(&source_->context.Idents.get(name)).empty()) {
      refuse(directive.getLocation(),
             "this using-directive would have to move, and could then change what '" + name.str() +
                 "' means; put it first in the body");
    }
  }
}

void Declarations::hoist(const clang::DeclStmt& statement, Span span) {
  std::vector<CodeEdit> edits;
  for (const clang::Decl* decl : statement.decls()) {
    const auto* variable = dyn_cast<clang::VarDecl>(decl);
    if (const auto* directive = dyn_cast<clang::UsingDirectiveDecl>(decl)) {
      check_directive(*directive, span.first);
    } else if (isa<clang::UsingDecl, clang::FunctionDecl>(decl) ||
               (variable != nullptr && variable->hasExternalStorage())) {
      const auto* named = llvm::cast<clang::NamedDecl>(decl);
      const std::string name = named->getNameAsString();
      if (!names_->is_local_to(name, {span.first, objects_->scope().last})) {
        refuse(decl->getLocation(),
               "this declaration would have to move, and could then change what '" + name +
                   "' means elsewhere; put it first in the body");
      }
    } else if (variable != nullptr) {
      rename_in_scope(*variable);
      if (!variable->hasLocalStorage()) continue;
      // Its address must stay the same from one run of the resume function to the next.
      copier_->note_static(variable->getLocation());
      const unsigned first = span_of(source_->tokens, variable->getBeginLoc()).first;
      if (edits.empty()) edits.push_back({{first, first}, ""});
    } else if (isa<clang::TypeDecl, clang::NamespaceAliasDecl>(decl)) {
      name_type(*llvm::cast<clang::NamedDecl>(decl));
    }
  }
  if (!edits.empty()) {
    const unsigned first = edits.front().span.first;
    const Code before = first == span.first ? "" : copier_->copy_hoisted({span.first, first - 1});
    const Code text = copier_->copy_hoisted({first, span.last});
    prelude_->add(before + " static " + text +
                  (source_->tokens.is(span.last, clang::tok::semi) ? "" : ";"));
  } else {
    prelude_->add(copier_->copy_hoisted(span));
  }
}

// The type in `struct Point { ... } origin;`.
void Declarations::hoist_tag(const clang::TagDecl& tag) {
  if (const auto* record = dyn_cast<clang::RecordDecl>(&tag);
      record != nullptr && record->isAnonymousStructOrUnion()) {
    refuse(tag.getLocation(), "an anonymous union lives across a suspension point");
  }
  name_type(tag);
  const Code text = copier_->copy_hoisted(span_of(source_->tokens, tag.getSourceRange()));
  if (tag.getIdentifier() != nullptr) {
    prelude_->add(text + ";");
  } else {
    prelude_->alias(names_->numbered("unnamed"), text, source_->context.getTagDeclType(&tag));
  }
}

std::optional<std::string> Declarations::written_type(const clang::VarDecl& variable) const {
  const clang::VarDecl* written = source_->survey.written_variables.lookup(variable.getLocation());
  if (written == nullptr || variable.isImplicit() || written->getTypeSourceInfo() == nullptr)
    return std::nullopt;
  const clang::QualType type = written->getTypeSourceInfo()->getType();
  if (type->getContainedDeducedType() != nullptr || type->isArrayType() || type->isFunctionType()) {
    return std::nullopt;
  }
  std::string text = type.getAsString(prelude_->types.policy());
  if (text.find_first_of("([") != std::string::npos) return std::nullopt;
  for (llvm::StringRef rest = text; !rest.empty();) {
    const auto is_word = [](char c) { return llvm::isAlnum(c) || c == '_' || !llvm::isASCII(c); };
    const llvm::StringRef word = rest.take_while(is_word);
    if (word == "auto" || unfit_in_types_.contains(word)) return std::nullopt;
    rest = rest.drop_front(word.size()).drop_until(is_word);
  }
  return text;
}

void Declarations::add_static(const clang::VarDecl& variable) {
  if (source_->has_await(variable.getInit())) {
    refuse(variable.getLocation(), "a static variable's initialiser holds a suspension point");
  }
  // It stays in its own scope, so only its type has to be known in the prelude.
  const std::string name = variable.getNameAsString();
  auto type = written_type(variable);
  if (!type) {
    const clang::Expr* source = variable.getInit();
    type = expressions_->type_for(variable.getType(), source,
                                  source == nullptr ? "" : expressions_->rest(source), name);
  }
  objects_->bind(variable.getLocation(), objects_->add({.kind = Object::Kind::static_local,
                                                        .ast_type = variable.getType(),
                                                        .name = name,
                                                        .type = *type}));
}

ObjectId Declarations::add_variable(const clang::VarDecl& variable, const std::string& name) {
  if (variable.hasAttr<clang::CleanupAttr>()) {
    refuse(variable.getLocation(),
           "a variable with the cleanup attribute lives across a suspension point");
  }
  const auto* whole = dyn_cast<clang::DecompositionDecl>(&variable);
  Object object{.kind = Object::Kind::variable, .ast_type = variable.getType(), .name = name};
  // GCC cannot make a slot for a `__restrict` pointer, and it is only a hint.
  if (object.ast_type.isRestrictQualified()) {
    object.ast_type = object.ast_type.getCanonicalType();
    object.ast_type.removeLocalRestrict();
  }
  if (name.empty())
    object.written = source_->survey.written_variables.lookup(variable.getLocation());
  if (whole != nullptr) {
    std::vector<std::string> names;
    for (const clang::BindingDecl* binding : whole->bindings())
      names.push_back(binding->getNameAsString());
    object.name = names_->fresh(llvm::join(names, "_"));
  } else if (name.empty()) {
    object.name = name_for(variable);
    object.source_name = variable.getName();
    if (object.ast_type == variable.getType()) object.type = written_type(variable).value_or("");
    object.address_taken = source_->survey.address_taken.contains(variable.getLocation()) ||
                           may_keep_own_address(variable.getType());
  }
  object.address_taken = object.address_taken && !variable.getType()->isReferenceType();
  object.alignment = variable.getMaxAlignment() / source_->context.getCharWidth();
  if (!object.type.empty()) prelude_->types.add(object.ast_type, object.type);
  const ObjectId id = objects_->add(std::move(object));
  if (name.empty() && whole == nullptr) objects_->bind(variable.getLocation(), id);

  // `auto [a, b] = array;` is the one way to copy an array.
  const clang::Expr* source = variable.hasInit() ? without_cleanups(variable.getInit()) : nullptr;
  if (llvm::isa_and_nonnull<clang::ArrayInitLoopExpr>(source)) {
    expressions_->spell_array_copy(*llvm::cast<clang::ArrayInitLoopExpr>(source));
  }
  expressions_->initialise(id, variable);
  if (whole != nullptr) add_bindings(*whole, id);
  return id;
}

void Declarations::add_bindings(const clang::DecompositionDecl& whole, ObjectId id) {
  const Code lvalue = Code::value(id);
  for (const auto& [index, binding] : llvm::enumerate(whole.bindings())) {
    const std::string position = std::to_string(index);
    const std::string name = name_for(*binding);
    ObjectId made = 0;
    if (const clang::VarDecl* holder = binding->getHoldingVar()) {
      const Code tuple =
          whole.getType()->isLValueReferenceType() ? lvalue : "std::move(" + lvalue + ")";
      const clang::Expr* call = expressions_->syntax().written(holder->getInit());
      const std::string get = "get<" + position + ">(";
      expressions_->define(
          call,
          isa<clang::CXXMemberCallExpr>(call)
              ? tuple + (source_->is_generic ? ".template " : ".") + get + ")"
              : Code(is_in_standard_library(callee_of(call)) ? "std::" : "") + get + tuple + ")");
      made = add_variable(*holder, name);
    } else {
      const clang::Expr* part = binding->getBinding();
      if (part->refersToBitField()) {
        refuse(binding->getLocation(),
               "a structured binding to a bit-field lives across a suspension point");
      }
      const auto* member = dyn_cast<clang::MemberExpr>(part);
      const Code text = member != nullptr
                            ? lvalue + "." + member->getMemberDecl()->getNameAsString()
                            : lvalue + "[" + position + "]";
      const clang::QualType type = source_->context.getLValueReferenceType(part->getType());
      made = objects_->add({.kind = Object::Kind::variable,
                            .ast_type = type,
                            .name = name,
                            .type = expressions_->type_for(type, part, text, name),
                            .address_taken = false});
      steps_->add(step::Construct{made, {Code::storage(made) + ".bind(" + text + ")"}});
      objects_->add_to_scope(made);
    }
    (*objects_)[made].source_name = binding->getName();
    (*objects_)[made].is_binding = !binding->getType()->isReferenceType();
    (*objects_)[made].written = binding;
    objects_->bind(binding->getLocation(), made);
  }
}

}  // namespace galpi::tool
