#include "lower/type_names.hpp"

#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringExtras.h>

#include "driver/coroutines.hpp"
#include "driver/types.hpp"

namespace galpi::tool {
namespace {

using llvm::dyn_cast;
using llvm::isa;

bool is_reserved(llvm::StringRef name) {
  return name.starts_with("__") || (name.size() > 1 && name[0] == '_' && llvm::isUpper(name[1]));
}

bool declares_other(const clang::DeclContext& scope, const clang::NamedDecl& decl) {
  for (const clang::NamedDecl* found : scope.lookup(decl.getDeclName())) {
    found = found->getUnderlyingDecl();
    const auto* record = dyn_cast<clang::CXXRecordDecl>(found);
    if (record != nullptr && record->isInjectedClassName()) {
      found = llvm::cast<clang::NamedDecl>(record->getDeclContext());
    }
    if (found->getCanonicalDecl() != decl.getCanonicalDecl()) return true;
  }
  const auto* record = dyn_cast<clang::CXXRecordDecl>(&scope);
  return record != nullptr && record->hasDefinition() &&
         !record->forallBases([&](const auto* base) { return !declares_other(*base, decl); });
}

// The scope in whose name a declaration is found, past inline and unnamed namespaces.
const clang::DeclContext* naming_scope(const clang::Decl& decl) {
  const clang::DeclContext* scope = decl.getDeclContext()->getRedeclContext();
  for (;;) {
    const auto* space = dyn_cast<clang::NamespaceDecl>(scope);
    if (space == nullptr || !(space->isInline() || space->isAnonymousNamespace())) return scope;
    scope = scope->getParent()->getRedeclContext();
  }
}

llvm::ArrayRef<clang::TemplateArgument> without_defaults(
    const clang::ClassTemplateSpecializationDecl& type) {
  const auto all = type.getTemplateArgs().asArray();
  const clang::TemplateParameterList* parameters =
      type.getSpecializedTemplate()->getTemplateParameters();
  auto kept = all;
  while (!kept.empty() && clang::isSubstitutedDefaultArgument(
                              type.getASTContext(), kept.back(),
                              parameters->getParam(static_cast<unsigned>(kept.size() - 1)), all,
                              parameters->getDepth())) {
    kept = kept.drop_back();
  }
  return kept;
}

}  // namespace

TypeNames::TypeNames(const clang::FunctionDecl& function, const llvm::StringSet<>& local_names)
    : function_(&function),
      local_names_(&local_names),
      policy_(printing_policy(function.getASTContext())) {}

void TypeNames::add(clang::QualType type, std::string name) {
  known_.emplace_back(type.getCanonicalType(), std::move(name));
}

TypeNames::Text TypeNames::spell(clang::QualType type, bool portable) const {
  type = type.getCanonicalType();
  clang::Qualifiers qualifiers;
  const clang::QualType bare = function_->getASTContext().getUnqualifiedArrayType(type, qualifiers);
  Text text = spell_unqualified(bare, portable);
  for (const auto& [known, name] : known_) {
    if (text) break;
    if (known == type) return name;
    if (known == bare) text = name;
    if (!text && known.getNonReferenceType().getUnqualifiedType() == bare) {
      text = "std::remove_cvref_t<" + name + ">";
    }
  }
  if (!text || qualifiers.empty()) return text;
  if (bare->isArrayType() || text->ends_with("*")) {
    return as_simple_type(*text) + " " + qualifiers.getAsString();
  }
  return qualifiers.getAsString() + " " + as_simple_type(*text);
}

TypeNames::Text TypeNames::spell_unqualified(clang::QualType type, bool portable) const {
  const auto derived = [&](clang::QualType from, const std::string& suffix) -> Text {
    const Text text = spell(from, portable);
    return text ? Text(as_simple_type(*text) + suffix) : text;
  };
  if (type->isNullPtrType()) return "std::nullptr_t";
  if (type->isBuiltinType() || type->isAnyComplexType() || type->isBitIntType()) {
    return type.getAsString(policy_);
  }
  if (type->isPointerType()) return derived(type->getPointeeType(), "*");
  if (type->isLValueReferenceType()) return derived(type->getPointeeType(), "&");
  if (type->isRValueReferenceType()) return derived(type->getPointeeType(), "&&");
  if (const auto* array = function_->getASTContext().getAsConstantArrayType(type)) {
    return derived(array->getElementType(), "[" + std::to_string(array->getZExtSize()) + "]");
  }
  if (const auto* member = dyn_cast<clang::MemberPointerType>(type)) {
    const Text owner = spell({member->getClass(), 0}, portable);
    if (!owner) return std::nullopt;
    const auto* method = member->getPointeeType()->getAs<clang::FunctionProtoType>();
    if (method != nullptr) return spell_function(*method, " (" + *owner + "::*)", portable);
    return derived(member->getPointeeType(), " (" + *owner + "::*)");
  }
  if (const auto* function = dyn_cast<clang::FunctionProtoType>(type)) {
    return spell_function(*function, "", portable);
  }
  const clang::TagDecl* tag = type->getAsTagDecl();
  return tag == nullptr ? std::nullopt : spell_tag(*tag, portable);
}

TypeNames::Text TypeNames::spell_function(const clang::FunctionProtoType& type,
                                          const std::string& declarator, bool portable) const {
  const Text result = spell(type.getReturnType(), portable);
  if (!result) return std::nullopt;
  std::vector<std::string> parameters;
  for (const clang::QualType parameter : type.param_types()) {
    const Text text = spell(parameter, portable);
    if (!text) return std::nullopt;
    parameters.push_back(*text);
  }
  if (type.isVariadic()) parameters.emplace_back("...");
  std::string text =
      as_simple_type(*result) + declarator + "(" + llvm::join(parameters, ", ") + ")";
  if (!type.getMethodQuals().empty()) text += " " + type.getMethodQuals().getAsString();
  if (type.getRefQualifier() == clang::RQ_LValue) text += " &";
  if (type.getRefQualifier() == clang::RQ_RValue) text += " &&";
  return type.getExceptionSpecType() == clang::EST_BasicNoexcept ? text + " noexcept" : text;
}

TypeNames::Text TypeNames::spell_tag(const clang::TagDecl& tag, bool portable) const {
  if (tag.getDeclContext()->isFunctionOrMethod()) {
    for (const auto& [known, name] : known_) {
      if (known->getAsTagDecl() == &tag && !known.hasQualifiers()) return name;
    }
    // One of a function that encloses this one is in scope if it is used here at all.
    const bool visible = !portable && tag.getIdentifier() != nullptr &&
                         tag.getDeclContext() != function_ && is_declared_before(tag) &&
                         tag.getDeclContext()->Encloses(function_);
    return visible ? Text(tag.getName()) : std::nullopt;
  }
  if (const clang::TypedefNameDecl* alias = tag.getTypedefNameForAnonDecl()) {
    return spell_name(*alias, portable);
  }
  const auto* special = dyn_cast<clang::ClassTemplateSpecializationDecl>(&tag);
  if (special == nullptr) return spell_name(tag, portable);
  const Text name = spell_name(*special->getSpecializedTemplate(), portable);
  const Text arguments = spell_arguments(without_defaults(*special), portable);
  if (!name || !arguments) return std::nullopt;
  const std::string text = *name + "<" + *arguments + ">";
  if (text == "std::basic_string<char>") return "std::string";
  return text == "std::basic_string_view<char>" ? "std::string_view" : text;
}

TypeNames::Text TypeNames::spell_name(const clang::NamedDecl& decl, bool portable) const {
  if (decl.getIdentifier() == nullptr || (portable && is_reserved(decl.getName())) ||
      !is_declared_before(decl)) {
    return std::nullopt;
  }
  const auto is_value = [](const clang::NamedDecl* found) {
    return isa<clang::ValueDecl, clang::FunctionTemplateDecl>(found);
  };
  // `struct stat` is hidden by the function of that name.
  if (llvm::any_of(decl.getDeclContext()->getRedeclContext()->lookup(decl.getDeclName()),
                   is_value)) {
    return std::nullopt;
  }
  const Text scope = qualifier(decl, portable);
  return scope ? Text(*scope + decl.getName().str()) : scope;
}

TypeNames::Text TypeNames::qualifier(const clang::NamedDecl& decl, bool portable) const {
  const clang::DeclContext* scope = naming_scope(decl);
  if (scope->isTranslationUnit()) return is_hidden(decl) ? "::" : "";
  Text text;
  if (const auto* space = dyn_cast<clang::NamespaceDecl>(scope)) {
    text = spell_name(*space, portable);
  } else if (const auto* tag = dyn_cast<clang::TagDecl>(scope)) {
    if (decl.getAccess() != clang::AS_public && decl.getAccess() != clang::AS_none &&
        !scope->Encloses(function_)) {
      return std::nullopt;
    }
    text = spell(function_->getASTContext().getTagDeclType(tag), portable);
    // A member of a dependent type would need `typename`.
    const auto is_in_text = [&](const auto& known) {
      return function_->isTemplateInstantiation() && text->find(known.second) != std::string::npos;
    };
    if (text && isa<clang::TypeDecl, clang::TemplateDecl>(decl) && !spell_tag(*tag, true) &&
        llvm::any_of(known_, is_in_text)) {
      return "typename " + *text + (isa<clang::TemplateDecl>(decl) ? "::template " : "::");
    }
  }
  return text ? Text(*text + "::") : text;
}

TypeNames::Text TypeNames::spell_arguments(llvm::ArrayRef<clang::TemplateArgument> arguments,
                                           bool portable) const {
  std::vector<std::string> texts;
  for (const clang::TemplateArgument& argument : arguments) {
    Text text;
    if (argument.getKind() == clang::TemplateArgument::Type) {
      text = spell(argument.getAsType(), portable);
    } else if (argument.getKind() == clang::TemplateArgument::Pack) {
      text = spell_arguments(argument.pack_elements(), portable);
    } else if (argument.getKind() == clang::TemplateArgument::Template) {
      const clang::TemplateDecl* decl = argument.getAsTemplate().getAsTemplateDecl();
      if (decl != nullptr) text = spell_name(*decl, portable);
    } else if (argument.getKind() == clang::TemplateArgument::Integral) {
      const clang::QualType type = argument.getIntegralType();
      if (!type->isEnumeralType()) {
        llvm::raw_string_ostream out(text.emplace());
        argument.print(policy_, out, /*IncludeType=*/true);
      } else if (const Text name = spell(type, portable)) {
        text = *name + "(" + llvm::toString(argument.getAsIntegral(), 10) + ")";
      }
    }
    if (!text) return std::nullopt;
    if (!text->empty()) texts.push_back(*text);
  }
  return llvm::join(texts, ", ");
}

bool TypeNames::is_hidden(const clang::NamedDecl& decl) const {
  if (decl.getIdentifier() != nullptr && local_names_->contains(decl.getName())) return true;

  for (const clang::DeclContext* scope = function_->getParent(); !scope->isTranslationUnit();
       scope = scope->getParent()) {
    if (scope->isFunctionOrMethod()) {
      for (const clang::Decl* local : scope->decls()) {
        const auto* named = dyn_cast<clang::NamedDecl>(local);
        if (named != nullptr && named->getDeclName() == decl.getDeclName()) return true;
      }
    } else if (declares_other(*scope->getRedeclContext(), decl)) {
      return true;
    }
  }
  return false;
}

bool TypeNames::is_declared_before(const clang::Decl& decl) const {
  const clang::Decl* first = decl.getCanonicalDecl();
  if (const auto* tag = dyn_cast<clang::TagDecl>(&decl); tag != nullptr && tag->getDefinition()) {
    first = tag->getDefinition();
  }
  return first->getLocation().isInvalid() ||
         function_->getASTContext().getSourceManager().isBeforeInTranslationUnit(
             first->getLocation(), body_begin(*function_));
}

std::string as_simple_type(const std::string& type) {
  int depth = 0;
  for (std::size_t i = 0; i < type.size(); ++i) {
    const char c = type[i];
    const bool is_declarator =
        c == '[' || (c == '(' && !llvm::StringRef(type).take_front(i).ends_with("decltype"));
    if (depth == 0 && is_declarator) return "std::type_identity_t<" + type + ">";
    if (c == '<' || c == '(') ++depth;
    if (c == '>' || c == ')') --depth;
  }
  return type;
}

llvm::ArrayRef<const clang::ParmVarDecl*> parameters_for(const clang::ParmVarDecl& parameter,
                                                         const clang::FunctionDecl& written,
                                                         const clang::FunctionDecl& instance) {
  llvm::ArrayRef<const clang::ParmVarDecl*> rest = instance.parameters();
  for (const clang::ParmVarDecl* each : written.parameters()) {
    // An instance has its definition's names, but the locations of its first declaration.
    const auto own =
        !each->isParameterPack() ? rest.take_front() : rest.take_while([&](const auto* made) {
          return made->getDeclName() == each->getDeclName();
        });
    if (each == &parameter) return own;
    rest = rest.drop_front(own.size());
  }
  return {};
}

std::vector<TemplateBinding> template_bindings(const clang::FunctionDecl& written,
                                               const clang::FunctionDecl& instance) {
  // Both run from the innermost template to the outermost.
  std::vector<llvm::ArrayRef<clang::TemplateArgument>> arguments;
  for (const clang::DeclContext* scope = &instance; scope != nullptr;
       scope = scope->getLexicalParent()) {
    const auto* function = dyn_cast<clang::FunctionDecl>(scope);
    const auto* type = dyn_cast<clang::ClassTemplateSpecializationDecl>(scope);
    if (function != nullptr && function->getTemplateSpecializationArgs() != nullptr) {
      arguments.push_back(function->getTemplateSpecializationArgs()->asArray());
    } else if (type != nullptr && !type->isExplicitSpecialization()) {
      arguments.push_back(type->getTemplateInstantiationArgs().asArray());
    }
    // A member defined outside its class has the class's arguments all the same.
    if (function != nullptr && isa<clang::CXXMethodDecl>(function) && function->isOutOfLine()) {
      for (scope = scope->getParent(); scope->isRecord(); scope = scope->getParent()) {
        type = dyn_cast<clang::ClassTemplateSpecializationDecl>(scope);
        if (type != nullptr) arguments.push_back(type->getTemplateInstantiationArgs().asArray());
      }
      break;
    }
  }
  std::vector<const clang::TemplateParameterList*> parameters;
  for (const clang::DeclContext* scope = &written; scope != nullptr;
       scope = scope->getLexicalParent()) {
    const auto* decl = llvm::cast<clang::Decl>(scope);
    if (const auto* own = decl->getDescribedTemplateParams()) parameters.push_back(own);
    if (const auto* function = dyn_cast<clang::FunctionDecl>(decl)) {
      for (unsigned i = function->getNumTemplateParameterLists(); i > 0; --i) {
        parameters.push_back(function->getTemplateParameterList(i - 1));
      }
    }
  }
  std::vector<TemplateBinding> bindings;
  for (const auto& [list, values] : llvm::zip(parameters, arguments)) {
    for (const auto& [parameter, value] : llvm::zip(*list, values)) {
      bindings.push_back({parameter->isImplicit() ? "" : parameter->getNameAsString(), value});
    }
  }
  return bindings;
}

}  // namespace galpi::tool
