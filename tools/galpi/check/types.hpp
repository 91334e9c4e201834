#pragma once

#include "check/coroutine_types.hpp"
#include "check/syntax.hpp"
#include "driver/types.hpp"

// What a type says about the things that its values refer to.

namespace galpi::tool::check {

inline bool is_scope(QualType type) {
  if (type->isPointerType()) type = type->getPointeeType();
  return is_galpi(class_of(type), {"Scope", "CoroutineScope", "TestScope", "ProducerScope"});
}

inline bool is_shared_pointer(QualType type) {
  return is_std(class_of(type), {"shared_ptr", "__shared_ptr", "__shared_ptr_access"});
}

inline bool is_smart_pointer(QualType type) {
  return is_shared_pointer(type) || is_std(class_of(type), {"unique_ptr"});
}

/// Whether `type` refers to elements that something else owns.
inline bool is_view(QualType type) {
  if (type.getNonReferenceType()->isPointerType()) return true;
  const CXXRecordDecl* record = class_of(type);
  if (is_within(record, {"asio"})) {
    return name_of(record).ends_with("_buffer") || name_of(record).ends_with("_buffers_1");
  }
  return is_std(record) &&
         (is_named(record, {"span", "reference_wrapper", "initializer_list", "subrange"}) ||
          name_of(record).ends_with("_view") || name_holds(record, {"iterator"}));
}

/// Whether a value of `type` can refer to something that it does not own.
inline bool can_borrow(QualType type, int depth = 0) {
  constexpr int deepest = 5;
  if (type.isNull() || depth > deepest) return false;
  if (type->isArrayType()) return can_borrow({type->getArrayElementTypeNoTypeQual(), 0}, depth);
  if (type->isReferenceType() || is_view(type) || is_task(type)) return true;
  const CXXRecordDecl* record = class_of(type);
  if (record == nullptr || !record->hasDefinition()) return false;
  if (is_within(record, {"galpi"})) {
    // These are handles to shared state.
    return !name_holds(record, {"Job", "Deferred", "Context", "Dispatcher", "Continuation"}) &&
           !name_of(record).ends_with("Channel");
  }
  const auto inner_borrows = [&](QualType inner) { return can_borrow(inner, depth + 1); };
  if (is_std(record) && !record->isLambda()) {
    if (is_named(record, {"function", "move_only_function"})) return true;
    const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(record);
    return instance != nullptr && llvm::any_of(type_arguments(*instance), inner_borrows);
  }
  return llvm::any_of(record->fields(),
                      [&](const FieldDecl* field) { return inner_borrows(field->getType()); }) ||
         llvm::any_of(record->bases(),
                      [&](const CXXBaseSpecifier& base) { return inner_borrows(base.getType()); });
}

}  // namespace galpi::tool::check
