#include "lower/layout.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <array>

#include "driver/types.hpp"
#include "lower/lives.hpp"
#include "lower/operands.hpp"

namespace galpi::tool {
namespace {

constexpr std::array view_templates = {"basic_string_view", "initializer_list", "reference_wrapper",
                                       "span"};

// Members laid out one after another, as the compiler will do it.
struct Extent {
  std::uint64_t size = 0;
  std::uint64_t alignment = 1;

  // Returns its offset.
  std::uint64_t add(Extent member) {
    const std::uint64_t offset = llvm::alignTo(size, member.alignment);
    size = offset + member.size;
    alignment = std::max(alignment, member.alignment);
    return offset;
  }
  [[nodiscard]] Extent padded() const {
    return {llvm::alignTo(std::max<std::uint64_t>(size, 1), alignment), alignment};
  }
};

// Whether reading the value reads memory that it does not own.
bool is_view(clang::QualType type) {
  if (type->isReferenceType()) return true;
  const auto* special = llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(
      type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl());
  if (special == nullptr) return false;
  return (is_in_standard_library(special) &&
          llvm::is_contained(view_templates, special->getName())) ||
         llvm::any_of(type_arguments(*special), is_view);
}

// Printing a `std::map<int, Declared>` would instantiate what cannot be yet.
bool has_undefined_argument(clang::QualType type) {
  const clang::CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (record == nullptr) return false;
  const auto* special = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(record);
  return special == nullptr ? !record->hasDefinition()
                            : llvm::any_of(type_arguments(*special), has_undefined_argument);
}

class Layout {
 public:
  explicit Layout(Machine& machine)
      : machine_(&machine),
        context_(&machine.instance->getASTContext()),
        lives_(machine),
        offsets_(machine.objects.size()) {}

  void run() {
    choose_homes();
    share_storage();
    measure_frame();
    for (unsigned label = 0; label < machine_->labels.size(); ++label) describe(label);
    machine_->left_behind = lives_.left_behind();
  }

 private:
  // References are kept as pointers.
  [[nodiscard]] Extent extent_of(clang::QualType type) const {
    const auto info =
        context_->getTypeInfoInChars(type->isReferenceType() ? context_->VoidPtrTy : type);
    return {static_cast<std::uint64_t>(info.Width.getQuantity()),
            static_cast<std::uint64_t>(info.Align.getQuantity())};
  }

  [[nodiscard]] Extent extent_of(llvm::ArrayRef<ObjectId> sharing) const {
    Extent shared;
    for (const ObjectId id : sharing) {
      const Object& object = machine_->objects[id];
      const Extent own = extent_of(object.ast_type);
      shared = {std::max(shared.size, own.size),
                std::max<std::uint64_t>({shared.alignment, own.alignment, object.alignment})};
    }
    return sharing.size() > 1 ? shared.padded() : shared;
  }

  void choose_homes() {
    for (ObjectId id = 0; id < machine_->objects.size(); ++id) {
      Object& object = machine_->objects[id];
      object.is_used = lives_.is_used(id);
      if (!object.has_slot()) continue;
      if (object.alignment != 0) object.alignment = static_cast<unsigned>(extent_of(id).alignment);
      object.is_in_frame = object.number.has_value();
      for (unsigned label = 0; label < machine_->labels.size(); ++label) {
        if (!object.first_label && lives_.is_alive_at(id, label)) object.first_label = label;
        object.is_in_frame = object.is_in_frame || lives_.is_needed_after(id, label);
      }
    }
  }

  void share_storage() {
    std::vector<ObjectId> ids;
    for (ObjectId id = 0; id < machine_->objects.size(); ++id) {
      if (machine_->objects[id].is_in_frame) ids.push_back(id);
    }
    std::ranges::sort(ids, {}, [&](ObjectId id) { return std::pair(~extent_of(id).size, id); });
    auto& unions = machine_->unions;
    for (const ObjectId id : ids) {
      const auto fits = llvm::find_if(unions, [&](const auto& members) {
        return llvm::all_of(members, [&](ObjectId other) { return lives_.are_apart(id, other); });
      });
      (fits == unions.end() ? unions.emplace_back() : *fits).push_back(id);
    }
    for (auto& members : unions) std::ranges::sort(members);
    // The most strictly aligned come first, which leaves the least padding.
    std::ranges::sort(unions, {}, [&](const std::vector<ObjectId>& members) {
      return std::pair(~extent_of(members).alignment, members.front());
    });
  }

  void add_pack(const Object& object, Extent& frame) {
    Extent pack;
    std::vector<Saved> elements;
    for (const auto& [index, type] : llvm::enumerate(object.elements)) {
      elements.push_back({object.name + "...[" + std::to_string(index) + "]", type,
                          extent_of(type).size, pack.add(extent_of(type))});
    }
    const std::uint64_t start = frame.add(pack.padded());
    for (Saved& element : elements) element.offset += start;
    llvm::append_range(machine_->always_saved, elements);
  }

  // This follows Header and Machine in support/machine.hpp.
  void measure_frame() {
    Extent frame;
    const auto add = [&](std::vector<Saved>& list, const std::string& name, clang::QualType type) {
      list.push_back({name, type, extent_of(type).size, frame.add(extent_of(type))});
    };
    const auto array_of = [&](clang::QualType type, std::size_t size) {
      return context_->getConstantArrayType(type, llvm::APInt(64, size), nullptr,
                                            clang::ArraySizeModifier::Normal, 0);
    };
    auto& bookkeeping = machine_->bookkeeping;
    add(bookkeeping, "resume", context_->VoidPtrTy);
    add(bookkeeping, "destroy", context_->VoidPtrTy);
    add(machine_->always_saved, "promise", machine_->objects[promise_object].ast_type);
    add(bookkeeping, "label", context_->UnsignedIntTy);
    add(bookkeeping, "alive", array_of(context_->BoolTy, machine_->destructible_count + 1));
    for (const Object& object : machine_->objects) {
      if (object.kind == Object::Kind::pack) add_pack(object, frame);
      if (object.kind == Object::Kind::parameter) {
        add(machine_->always_saved, object.name, object.ast_type);
      }
    }
    for (const auto& members : machine_->unions) {
      const std::uint64_t offset = frame.add(extent_of(members));
      for (const ObjectId id : members) offsets_[id] = offset;
    }
    frame = frame.padded();
    if (machine_->captured_pointers > 0) {
      add(bookkeeping, "captures", array_of(context_->VoidPtrTy, machine_->captured_pointers));
    }

    const std::uint64_t before = machine_->hands_over ? frame.alignment : 0;
    machine_->frame_size = before + frame.padded().size;
    for (std::uint64_t& offset : offsets_) offset += before;
    for (Saved& saved : llvm::concat<Saved>(bookkeeping, machine_->always_saved)) {
      saved.offset += before;
    }
    if (before > 0) {
      const std::uint64_t size = extent_of(context_->VoidPtrTy).size;
      bookkeeping.insert(bookkeeping.begin(), {"step", context_->VoidPtrTy, size, before - size});
    }
  }

  [[nodiscard]] bool is_readable(ObjectId id, unsigned label) const {
    const Object& object = machine_->objects[id];
    const clang::QualType type = object.ast_type;
    const bool is_held = object.kind == Object::Kind::parameter ||
                         (object.is_in_frame && lives_.is_needed_after(id, label));
    if (object.written == nullptr || !is_held || !lives_.is_complete_at(id, label)) return false;
    if (has_undefined_argument(type.getNonReferenceType())) return false;
    // A view that the coroutine is done with may dangle.
    return !is_view(type) || lives_.is_used_after(id, label);
  }

  void describe(unsigned number) {
    Label& label = machine_->labels[number];
    for (ObjectId id = 0; id < machine_->objects.size(); ++id) {
      const Object& object = machine_->objects[id];
      if (object.is_in_frame && lives_.is_needed_after(id, number)) {
        label.saved.push_back({object.name, object.ast_type, extent_of(id).size, offsets_[id]});
      }
      if (is_readable(id, number)) label.readable.push_back(id);
    }
  }

  Machine* machine_;
  const clang::ASTContext* context_;
  Lives lives_;
  std::vector<std::uint64_t> offsets_;
};

}  // namespace

void lay_out(Machine& machine) { Layout(machine).run(); }

}  // namespace galpi::tool
