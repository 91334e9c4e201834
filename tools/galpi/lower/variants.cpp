#include "lower/variants.hpp"

#include <clang/AST/DeclTemplate.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringExtras.h>

#include "driver/types.hpp"
#include "lower/type_names.hpp"

namespace galpi::tool {
namespace {

using Argument = clang::TemplateArgument;

/// Finds a condition that is true in one instantiation and false in another. The types in which
/// they differ may be declared after the template, or have no name at all.
class Discriminator {
 public:
  Discriminator(const clang::FunctionDecl& written, const clang::FunctionDecl& one,
                const clang::FunctionDecl& other)
      : written_(&written), one_(&one), other_(&other), types_(one, local_names_) {}

  std::optional<std::string> find() {
    const auto ones = template_bindings(*written_, *one_);
    const auto others = template_bindings(*written_, *other_);
    for (const TemplateBinding& binding : ones) local_names_.insert(binding.name);
    for (const clang::ParmVarDecl* each : written_->parameters())
      local_names_.insert(each->getName());
    for (const auto& [a, b] : llvm::zip(ones, others)) {
      if (a.name.empty()) continue;
      if (auto test = by_argument(a.name, a.argument, b.argument)) return test;
    }
    for (const clang::ParmVarDecl* parameter : written_->parameters()) {
      if (auto test = by_parameter(*parameter)) return test;
    }
    return std::nullopt;
  }

 private:
  using Test = std::optional<std::string>;

  Test by_parameter(const clang::ParmVarDecl& written) {
    if (written.getIdentifier() == nullptr) return std::nullopt;
    const auto types_in = [&](const clang::FunctionDecl& instance) {
      std::vector<Argument> types;
      for (const auto* parameter : parameters_for(written, *written_, instance))
        types.emplace_back(parameter->getType());
      return types;
    };
    const std::vector<Argument> a = types_in(*one_);
    const std::vector<Argument> b = types_in(*other_);
    const std::string name = written.getNameAsString();
    if (!written.isParameterPack())
      return by_argument("decltype(" + name + ")", a.front(), b.front());
    if (a.size() != b.size()) return "sizeof...(" + name + ") == " + std::to_string(a.size());
    return by_elements("galpi_lowered::Types<decltype(" + name + ")...>", a, b);
  }

  Test by_argument(const std::string& name, const Argument& a, const Argument& b) {
    if (a.getKind() == Argument::Type) return by_type(name, a.getAsType(), b.getAsType());
    if (a.getKind() == Argument::Pack) {
      if (a.pack_size() != b.pack_size())
        return "sizeof...(" + name + ") == " + std::to_string(a.pack_size());
      return by_elements("galpi_lowered::Types<" + name + "...>", a.pack_elements(),
                         b.pack_elements());
    }
    if (a.getKind() == Argument::Template) {
      return by_template(name, a.getAsTemplate().getAsTemplateDecl(),
                         b.getAsTemplate().getAsTemplateDecl());
    }
    if (a.getKind() != Argument::Integral || b.getKind() != Argument::Integral ||
        llvm::APSInt::isSameValue(a.getAsIntegral(), b.getAsIntegral())) {
      return std::nullopt;
    }
    if (a.getIntegralType()->isBooleanType()) return (a.getAsIntegral().isZero() ? "!" : "") + name;
    return "static_cast<long long>(" + name +
           ") == " + std::to_string(a.getAsIntegral().getExtValue());
  }

  static Test by_template(const std::string& name, const clang::TemplateDecl* a,
                          const clang::TemplateDecl* b) {
    const auto is_class_of_types = [](const clang::TemplateDecl* each) {
      return llvm::isa_and_nonnull<clang::ClassTemplateDecl>(each) &&
             llvm::all_of(*each->getTemplateParameters(),
                          llvm::IsaPred<clang::TemplateTypeParmDecl>);
    };
    if (!is_class_of_types(a) || !is_class_of_types(b) || a->getName() == b->getName())
      return std::nullopt;
    return "galpi_lowered::is_template_named<" + name + ">(\"" + a->getName().str() + "\")";
  }

  Test by_elements(const std::string& list, llvm::ArrayRef<Argument> a,
                   llvm::ArrayRef<Argument> b) {
    const auto is_type = [](const Argument& each) { return each.getKind() == Argument::Type; };
    if (!llvm::all_of(a, is_type) || !llvm::all_of(b, is_type)) return std::nullopt;
    for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
      const std::string element =
          "galpi_lowered::Argument<" + list + ", " + std::to_string(i) + ">";
      if (auto test = by_type(element, a[i].getAsType(), b[i].getAsType())) return test;
    }
    return std::nullopt;
  }

  Test by_type(const std::string& name, clang::QualType a, clang::QualType b) {
    const clang::ASTContext& context = one_->getASTContext();
    if (context.hasSameType(a, b)) return std::nullopt;
    if (const auto text = types_.spell(a)) return "std::is_same_v<" + name + ", " + *text + ">";
    if (const auto text = types_.spell(b)) return "!std::is_same_v<" + name + ", " + *text + ">";
    const auto trait = [&](const char* which, bool holds) {
      return (holds ? "std::" : "!std::") + (which + ("_v<" + name + ">"));
    };
    if (a->isLValueReferenceType() != b->isLValueReferenceType())
      return trait("is_lvalue_reference", a->isLValueReferenceType());
    if (a->isReferenceType() != b->isReferenceType())
      return trait("is_reference", a->isReferenceType());
    if (a->isReferenceType())
      return by_type("std::remove_reference_t<" + name + ">", a.getNonReferenceType(),
                     b.getNonReferenceType());
    if (a.isConstQualified() != b.isConstQualified())
      return trait("is_const", a.isConstQualified());
    if (a.isConstQualified())
      return by_type("std::remove_const_t<" + name + ">", a.getUnqualifiedType(),
                     b.getUnqualifiedType());
    if (a->isPointerType() != b->isPointerType()) return trait("is_pointer", a->isPointerType());
    if (a->isPointerType())
      return by_type("std::remove_pointer_t<" + name + ">", a->getPointeeType(),
                     b->getPointeeType());
    return by_declaration(name, a->getAsTagDecl(), b->getAsTagDecl());
  }

  Test by_declaration(const std::string& name, const clang::TagDecl* a, const clang::TagDecl* b) {
    if (a == nullptr || b == nullptr) return std::nullopt;
    if (a->getName() != b->getName()) {
      const bool is_first = !a->getName().empty();
      return (is_first ? "" : "!") + ("galpi_lowered::is_named<" + name + ">(\"") +
             (is_first ? a : b)->getName().str() + "\")";
    }
    const auto* special_a = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(a);
    const auto* special_b = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(b);
    if (special_a != nullptr && special_b != nullptr)
      return by_elements(name, flat_arguments(*special_a), flat_arguments(*special_b));
    const auto* closure_a = llvm::dyn_cast<clang::CXXRecordDecl>(a);
    const auto* closure_b = llvm::dyn_cast<clang::CXXRecordDecl>(b);
    if (closure_a == nullptr || closure_b == nullptr || !closure_a->isLambda() ||
        !closure_b->isLambda())
      return std::nullopt;
    if (auto test = by_type("galpi_lowered::Result<" + name + ">", result_of(*closure_a),
                            result_of(*closure_b)))
      return test;
    if (auto test = by_call_parameters(name, *closure_a, *closure_b)) return test;
    if (closure_a->hasTrivialDestructor() == closure_b->hasTrivialDestructor()) return std::nullopt;
    return (closure_a->hasTrivialDestructor() ? "" : "!") +
           ("galpi_lowered::is_trivial<" + name + ">");
  }

  Test by_call_parameters(const std::string& name, const clang::CXXRecordDecl& closure_a,
                          const clang::CXXRecordDecl& closure_b) {
    const std::string list = "galpi_lowered::Parameters<" + name + ">";
    if (closure_a.isGenericLambda() != closure_b.isGenericLambda()) {
      return (closure_a.isGenericLambda() ? "std::is_void_v<" : "!std::is_void_v<") + list + ">";
    }
    if (closure_a.isGenericLambda()) return std::nullopt;
    const auto parameters_of = [](const clang::CXXRecordDecl& closure) {
      const auto types = closure.getLambdaCallOperator()
                             ->getType()
                             ->castAs<clang::FunctionProtoType>()
                             ->param_types();
      return std::vector<Argument>(types.begin(), types.end());
    };
    const std::vector<Argument> a = parameters_of(closure_a);
    const std::vector<Argument> b = parameters_of(closure_b);
    if (a.size() == b.size()) return by_elements(list, a, b);
    return "galpi_lowered::count<" + list + "> == " + std::to_string(a.size());
  }

  static clang::QualType result_of(const clang::CXXRecordDecl& closure) {
    return closure.isGenericLambda() ? closure.getASTContext().VoidTy
                                     : closure.getLambdaCallOperator()->getReturnType();
  }

  const clang::FunctionDecl* written_;
  const clang::FunctionDecl* one_;
  const clang::FunctionDecl* other_;
  llvm::StringSet<> local_names_;
  TypeNames types_;
};

}  // namespace

std::string merge_variants(const Coroutine& coroutine, llvm::ArrayRef<std::string> machines,
                           std::set<Support>& support) {
  llvm::MapVector<llvm::StringRef, std::vector<const clang::FunctionDecl*>> variants;
  for (const auto& [machine, instance] : llvm::zip(machines, coroutine.instances)) {
    variants[machine].push_back(instance);
  }
  if (variants.size() == 1) return machines.front();

  // A variant's condition need only rule out the variants that come after it.
  std::string code;
  for (const auto* variant = variants.begin(); variant + 1 != variants.end(); ++variant) {
    std::set<std::string> alternatives;
    for (const clang::FunctionDecl* one : variant->second) {
      std::set<std::string> tests;
      for (const auto& later : llvm::make_range(variant + 1, std::as_const(variants).end())) {
        for (const clang::FunctionDecl* other : later.second) {
          const auto test = Discriminator(*coroutine.written, *one, *other).find();
          if (!test) {
            refuse(coroutine.written->getLocation(),
                   "two of its instantiations need different state machines, and their template "
                   "arguments cannot be told apart here");
          }
          tests.insert(*test);
        }
      }
      const std::string all = llvm::join(tests, " && ");
      alternatives.insert(tests.size() > 1 && variant->second.size() > 1 ? "(" + all + ")" : all);
    }
    const std::string condition = llvm::join(alternatives, " || ");
    if (llvm::StringRef(condition).contains("galpi_lowered::")) support.insert(Support::variants);
    code += "if constexpr (" + condition + ") {\n" + variant->first.str() + "} else ";
  }
  return code + "{\n" + variants.back().first.str() + "}\n";
}

}  // namespace galpi::tool
