#include "lower/layout.hpp"

#include <llvm/Support/MathExtras.h>

#include <algorithm>

namespace galpi::tool {
namespace {

// References are kept as pointers.
clang::TypeInfoChars storage_of(const clang::ASTContext& context, clang::QualType type) {
  return context.getTypeInfoInChars(type->isReferenceType() ? context.VoidPtrTy : type);
}

// Lays members out one after another, as the compiler will.
struct Extent {
  std::uint64_t size = 0;
  std::uint64_t alignment = 1;

  void add(std::uint64_t member_size, std::uint64_t member_alignment) {
    size = llvm::alignTo(size, member_alignment) + member_size;
    alignment = std::max(alignment, member_alignment);
  }
  void add(clang::TypeInfoChars type) {
    add(static_cast<std::uint64_t>(type.Width.getQuantity()),
        static_cast<std::uint64_t>(type.Align.getQuantity()));
  }
  [[nodiscard]] std::uint64_t padded() const {
    return llvm::alignTo(std::max<std::uint64_t>(size, 1), alignment);
  }
};

// What follows, past space, comments and directives.
llvm::StringRef next_code(llvm::StringRef text) {
  for (;;) {
    text = text.ltrim();
    if (text.starts_with("//") || text.starts_with("#")) {
      text = text.split('\n').second;
    } else if (text.starts_with("/*")) {
      text = text.split("*/").second;
    } else {
      return text;
    }
  }
}

}  // namespace

Layout::Layout(Workspace& work, llvm::StringRef code) : work_(&work), lives_(work.objects.size()) {
  scan(code);
  for (ObjectId id = 0; id < lives_.size(); ++id) {
    Life& life = lives_[id];
    const Object& object = work.objects[id];
    life.is_in_frame =
        object.has_slot() && (object.number || llvm::any_of(suspensions_, [&](unsigned time) {
                                return is_needed_after(id, time);
                              }));
  }
  share_storage();
}

void Layout::scan(llvm::StringRef code) {
  unsigned time = 0;
  std::vector<unsigned> open_loops;
  replace_marks(code, [&](Mark kind, unsigned number, llvm::StringRef) {
    ++time;
    if (kind == Mark::value || kind == Mark::slot || kind == Mark::use || kind == Mark::begin) {
      Life& life = lives_[number];
      if (life.begin == 0) life.begin = time;
      if (kind != Mark::begin) life.uses.push_back(time);
    }
    if (kind == Mark::end) lives_[number].end = time;
    if (kind == Mark::suspension) suspensions_.push_back(time);
    if (kind == Mark::user_label) user_labels_.push_back(time);
    if (kind == Mark::jump) jumps_[number].push_back(time);
    if (kind == Mark::target) targets_[number] = time;
    if (kind == Mark::loop_begin) open_loops.push_back(time);
    if (kind == Mark::loop_end) {
      loops_.push_back({open_loops.back(), time});
      open_loops.pop_back();
    }
    return std::string();
  });
}

bool Layout::is_needed_after(ObjectId id, unsigned time) const {
  const Life& life = lives_[id];
  const Object& object = work_->objects[id];
  if (!life.contains(time)) return false;
  if (object.address_taken || object.number) return true;
  // Control comes back to an earlier use by a loop or a goto.
  unsigned earliest = time;
  for (const Interval& loop : loops_) {
    if (life.contains(loop.begin) && loop.begin < time && time < loop.end)
      earliest = std::min(earliest, loop.begin);
  }
  for (const unsigned label : user_labels_) {
    if (life.contains(label)) earliest = std::min(earliest, life.begin);
  }
  return !life.uses.empty() && life.uses.back() > earliest;
}

void Layout::share_storage() {
  std::vector<ObjectId> ids;
  for (ObjectId id = 0; id < lives_.size(); ++id) {
    if (lives_[id].is_in_frame) ids.push_back(id);
  }
  std::ranges::sort(ids, [&](ObjectId a, ObjectId b) {
    return std::pair(size_of(b), a) < std::pair(size_of(a), b);
  });
  for (const ObjectId id : ids) {
    const auto is_apart = [&](ObjectId other) {
      return lives_[id].end < lives_[other].begin || lives_[other].end < lives_[id].begin;
    };
    const auto fits =
        llvm::find_if(unions_, [&](const auto& each) { return llvm::all_of(each, is_apart); });
    (fits == unions_.end() ? unions_.emplace_back() : *fits).push_back(id);
  }
  // The most strictly aligned come first, which leaves the least padding.
  const auto rank = [&](const std::vector<ObjectId>& members) {
    std::uint64_t alignment = 1;
    for (const ObjectId id : members) alignment = std::max(alignment, alignment_of(id));
    return std::pair(~alignment, members.front());
  };
  for (auto& members : unions_) std::ranges::sort(members);
  std::ranges::sort(unions_, {}, rank);
}

std::uint64_t Layout::size_of(ObjectId id) const {
  return static_cast<std::uint64_t>(
      storage_of(work_->context, work_->objects[id].ast_type).Width.getQuantity());
}

std::uint64_t Layout::alignment_of(ObjectId id) const {
  const Object& object = work_->objects[id];
  return std::max<std::uint64_t>(
      object.alignment,
      static_cast<std::uint64_t>(storage_of(work_->context, object.ast_type).Align.getQuantity()));
}

bool Layout::has_own_name(ObjectId id) const {
  const Object& object = work_->objects[id];
  return object.kind != Object::Kind::promise && object.kind != Object::Kind::temporary &&
         !(object.kind == Object::Kind::variable && object.ast_type->isReferenceType());
}

std::string Layout::slot(ObjectId id) const {
  const Object& object = work_->objects[id];
  return (object.has_slot() && !lives_[id].is_in_frame ? work_->scratch : work_->frame) + "." +
         object.member;
}

std::string Layout::left_behind(unsigned target) const {
  const std::vector<unsigned> jumps = jumps_.lookup(target);
  std::vector<ObjectId> ids;
  for (ObjectId id = 0; id < lives_.size(); ++id) {
    const Life& life = lives_[id];
    if (work_->objects[id].number && !life.contains(targets_.lookup(target)) &&
        llvm::any_of(jumps, [&](unsigned time) { return life.contains(time); })) {
      ids.push_back(id);
    }
  }
  std::ranges::sort(ids, std::greater(), [&](ObjectId id) { return work_->objects[id].number; });
  std::string code;
  for (const ObjectId id : ids) code += "\n" + work_->frame + "." + work_->drop(id);
  return code;
}

std::string Layout::render(llvm::StringRef code) const {
  const std::string visible = replace_marks(code, [&](Mark kind, unsigned number, llvm::StringRef) {
    if (kind == Mark::target) return left_behind(number);
    return kind == Mark::value || kind == Mark::slot || kind == Mark::statement ? mark(kind, number)
                                                                                : "";
  });
  std::string text =
      replace_marks(visible, [&](Mark kind, unsigned number, llvm::StringRef rest) -> std::string {
        rest = next_code(rest);
        if (kind == Mark::statement) return rest.starts_with("}") || rest.empty() ? ";" : "";
        if (kind == Mark::slot) return slot(number);
        if (has_own_name(number)) return work_->objects[number].name;
        if (rest.starts_with(".") && !rest.starts_with(".*") && !rest.starts_with("...")) {
          return slot(number) + mark_close;  // Stands for the arrow that replaces the dot.
        }
        const bool is_postfix = rest.starts_with("[") || rest.starts_with("(") ||
                                rest.starts_with("->") || rest.starts_with("++") ||
                                rest.starts_with("--") || rest.starts_with(".");
        return is_postfix ? "(*" + slot(number) + ")" : "*" + slot(number);
      });
  std::string result;
  for (llvm::StringRef rest = text;;) {
    const auto [before, after] = rest.split(mark_close);
    result += before;
    if (before.size() == rest.size()) return result;
    rest = next_code(after);
    result += after.drop_back(rest.size()).str() + "->";
    rest = rest.drop_front();
  }
}

std::string Layout::render_in_frame(llvm::StringRef code) const {
  return replace_marks(code, [&](Mark, unsigned number, llvm::StringRef rest) {
    const std::string value = "*" + work_->objects[number].member;
    return rest.starts_with(")") ? value : "(" + value + ")";
  });
}

std::string Layout::slot_declaration(ObjectId id) const {
  const Object& object = work_->objects[id];
  return (object.alignment == 0 ? "" : "alignas(" + std::to_string(alignment_of(id)) + ") ") +
         "galpi_lowered::Slot<" + object.type + "> " + object.member + ";\n";
}

std::string Layout::frame_slots() const {
  std::string code;
  for (const auto& members : unions_) {
    if (members.size() > 1) code += "union {\n";
    for (const ObjectId id : members) code += slot_declaration(id);
    if (members.size() > 1) code += "};\n";
  }
  return code;
}

std::string Layout::locals() const {
  std::string slots;
  std::string names;
  for (ObjectId id = 0; id < lives_.size(); ++id) {
    const Object& object = work_->objects[id];
    if (object.has_slot() && !lives_[id].is_in_frame) slots += slot_declaration(id);
    const bool is_parameter = object.kind == Object::Kind::parameter;
    if ((is_parameter || object.has_slot()) && has_own_name(id) && !lives_[id].uses.empty()) {
      names += reference_to(object) + " " + object.name + " = " + (is_parameter ? "" : "*") +
               slot(id) + ";\n";
    }
  }
  if (slots.empty()) return names;
  return "struct {  // None of these outlives a suspension.\n" + slots + "} " + work_->scratch +
         ";\n" + names;
}

void Layout::describe(unsigned captured_pointers) const {
  const clang::ASTContext& context = work_->context;
  Machine& machine = work_->result;
  for (const auto& [label, time] : llvm::zip(machine.labels, suspensions_)) {
    for (ObjectId id = 0; id < lives_.size(); ++id) {
      const Object& object = work_->objects[id];
      if (lives_[id].is_in_frame && is_needed_after(id, time)) {
        label.saved.push_back({object.name, object.ast_type, size_of(id)});
      }
    }
  }
  for (ObjectId id = 0; id < lives_.size(); ++id) {
    const Object& object = work_->objects[id];
    if (object.kind == Object::Kind::promise || object.kind == Object::Kind::parameter) {
      machine.always_saved.push_back({object.name, object.ast_type, size_of(id)});
    }
  }

  const clang::TypeInfoChars pointer = storage_of(context, context.VoidPtrTy);
  const auto pointer_size = static_cast<std::uint64_t>(pointer.Width.getQuantity());
  Extent frame;
  frame.add(2 * pointer_size, pointer_size);
  frame.add(storage_of(context, work_->objects[Workspace::promise].ast_type));
  frame.add(storage_of(context, context.UnsignedIntTy));
  frame.add(sizeof(std::uint16_t) * (1 + work_->destructible_count / 16), alignof(std::uint16_t));
  for (ObjectId id = 0; id < lives_.size(); ++id) {
    const Object& object = work_->objects[id];
    if (object.kind == Object::Kind::parameter) frame.add(storage_of(context, object.ast_type));
    if (object.kind != Object::Kind::pack) continue;
    Extent pack;
    for (const clang::QualType element : object.elements) pack.add(storage_of(context, element));
    frame.add(pack.padded(), pack.alignment);
    for (const auto& [index, element] : llvm::enumerate(object.elements)) {
      machine.always_saved.push_back(
          {object.name + "...[" + std::to_string(index) + "]", element,
           static_cast<std::uint64_t>(storage_of(context, element).Width.getQuantity())});
    }
  }
  for (const auto& members : unions_) {
    Extent shared;
    for (const ObjectId id : members) {
      shared = {std::max(shared.size, size_of(id)), std::max(shared.alignment, alignment_of(id))};
    }
    frame.add(members.size() > 1 ? shared.padded() : shared.size, shared.alignment);
  }
  machine.frame_size =
      llvm::alignTo(frame.padded() + captured_pointers * pointer_size, frame.alignment) +
      (work_->hands_over ? frame.alignment : 0);
}

}  // namespace galpi::tool
