// The part of Expressions that builds an aggregate in its slot, one element at a time.

#include "lower/call_names.hpp"
#include "lower/expressions.hpp"

namespace galpi::tool {
namespace {

using llvm::dyn_cast;
using llvm::isa;

// Each omitted element of an array takes a statement.
constexpr std::uint64_t most_omitted_elements = 64;

bool is_special(const clang::FieldDecl* field) {
  return field->isBitField() || field->getType()->isReferenceType() ||
         field->isAnonymousStructOrUnion() || field->isPotentiallyOverlapping();
}

}  // namespace

// An aggregate whose early elements can be neither moved into it nor built after the suspension.
const clang::Expr* Expressions::aggregate_in_parts(const clang::Expr* expr) const {
  if (!expr->isPRValue() || !source_->has_await(expr)) return nullptr;
  while (isa<clang::FullExpr, clang::CXXBindTemporaryExpr, clang::ParenExpr>(expr) ||
         (isa<clang::CastExpr>(expr) &&
          llvm::cast<clang::CastExpr>(expr)->getCastKind() == clang::CK_NoOp)) {
    expr = operands_of(expr).list.front().expr;
  }
  if (aggregate_elements(expr).empty()) return nullptr;
  // Clang destroys the elements of an unfinished array later than one statement would.
  const auto* array = source_->context.getAsConstantArrayType(expr->getType());
  if (array != nullptr && !is_unobservable(expr->getType()) && array->getZExtSize() > 1 &&
      array->getZExtSize() <= aggregate_elements(expr).size() + most_omitted_elements) {
    return expr;
  }
  bool is_stuck = false;
  for (const Operand& element : operands_of(expr).list) {
    if (is_stuck && source_->has_await(element.expr)) return expr;
    if (aggregate_in_parts(element.expr) != nullptr) return expr;
    is_stuck = is_stuck || (element.expr->isPRValue() && !can_pin(element.expr));
  }
  return nullptr;
}

std::vector<ObjectId> Expressions::add_parts(const Code& whole, const clang::Expr* list) {
  std::vector<ObjectId> parts;
  const auto add = [&](const Code& place, clang::QualType type) {
    auto spelled = source_->is_generic ? std::nullopt : prelude_->types.spell(type, true);
    if (!spelled || as_simple_type(*spelled) != *spelled) {
      spelled = prelude_->alias(
          names_->numbered("part"),
          "std::remove_reference_t<decltype(" + prelude_->in_type(place) + ")>", type);
    }
    parts.push_back(objects_->add(
        {.kind = Object::Kind::part, .ast_type = type, .type = *spelled, .place = place}));
  };
  if (const auto* array = source_->context.getAsConstantArrayType(list->getType())) {
    if (array->getZExtSize() > aggregate_elements(list).size() + most_omitted_elements) {
      refuse(list->getBeginLoc(), "this array is too long to be built across a suspension point");
    }
    for (std::uint64_t i = 0; i < array->getZExtSize(); ++i) {
      add(whole + "[" + std::to_string(i) + "]", array->getElementType());
      // Clang destroys an unfinished array's elements after all the temporaries that made them.
      if (list->getType().isDestructedType() != clang::QualType::DK_none) {
        objects_->number(parts.back());
      }
    }
    return parts;
  }
  const clang::CXXRecordDecl* record = list->getType()->getAsCXXRecordDecl();
  if (record->getNumBases() > 0 || record->isUnion() ||
      llvm::any_of(record->fields(), is_special)) {
    refuse(list->getBeginLoc(),
           "an aggregate with bases, references or bit-fields cannot be built across a suspension "
           "point; name its elements first");
  }
  for (const clang::FieldDecl* field : record->fields()) {
    add(whole + "." + field->getNameAsString(), field->getType());
  }
  return parts;
}

// Each element is an object of its own until the last is built. Returns what then keeps the whole.
Code Expressions::build_in_parts(ObjectId id, const Code& whole, const clang::Expr* list) {
  const std::vector<ObjectId> parts = add_parts(whole, list);
  const auto elements = aggregate_elements(list);
  std::vector<Value> earlier;
  for (const auto& [index, part] : llvm::enumerate(parts)) {
    Code code;
    if (index < elements.size()) {
      const Element element(*this, elements[index], earlier);
      earlier.push_back({.operand = {}, .expansion = element.expansion});
      code = build_part(part, elements[index]);
    } else {
      code = construction(part, "galpi_lowered::place_of(" + (*objects_)[part].place + ")", nullptr,
                          "");
    }
    if (!code.empty()) steps_->add(step::Evaluate{{code}});
  }
  for (const ObjectId part : parts) {
    if (const auto number = (*objects_)[part].number) {
      steps_->add(
          step::Evaluate{{names_->own().frame + ".forget(" + std::to_string(*number) + ")"}});
    }
  }
  if ((*objects_)[id].ast_type.isDestructedType() == clang::QualType::DK_none) return "";
  return kept(id, "galpi_lowered::place_of(" + whole + ")");
}

Code Expressions::build_part(ObjectId part, const clang::Expr* source) {
  const Code place = (*objects_)[part].place;
  const auto* inner = dyn_cast<clang::InitListExpr>(source);
  const clang::Expr* list = aggregate_in_parts(source);
  if (inner != nullptr && !syntax_.is_written(inner) && inner->getNumInits() > 0) list = inner;
  if (list != nullptr) return build_in_parts(part, place, list);
  if (const auto* preset = dyn_cast<clang::CXXDefaultInitExpr>(source)) {
    const auto spelled = spell_foreign(prelude_->types, preset->getExpr());
    if (!spelled)
      refuse(source->getExprLoc(), "a default member initialiser cannot be spelled here");
    define(source, *spelled);
  }
  const Code text = lower(source, {.held = true});
  return construction(part, "galpi_lowered::place_of(" + place + ")", source, text);
}

}  // namespace galpi::tool
