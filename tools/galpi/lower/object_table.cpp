#include "lower/object_table.hpp"

#include <algorithm>
#include <array>

namespace galpi::tool {
namespace {

// The members that every frame has.
constexpr std::array header_members = {"alive",  "destroy",   "drop",   "finish",  "forget",
                                       "handle", "holds_any", "keep",   "label",   "promise",
                                       "resume", "unwind",    "Header", "Promise", "Entries"};

}  // namespace

ObjectId ObjectTable::add(Object object) {
  if (object.source_name.empty()) object.source_name = object.name;
  if (object.kind != Object::Kind::part && object.kind != Object::Kind::promise) {
    names_->take(object.name);
  }
  if (object.member.empty()) {
    const bool clashes = llvm::is_contained(header_members, object.name);
    object.member = clashes ? names_->fresh(object.name + "_") : object.name;
  }
  objects_.push_back(std::move(object));
  return static_cast<ObjectId>(objects_.size() - 1);
}

std::optional<ObjectId> ObjectTable::find(clang::SourceLocation variable) const {
  const auto found = by_variable_.find(variable);
  return found == by_variable_.end() ? std::nullopt : std::optional(found->second);
}

unsigned ObjectTable::number(ObjectId id) {
  std::optional<unsigned>& number = objects_[id].number;
  if (!number) number = destructible_count_++;
  return *number;
}

bool ObjectTable::any_has_destructor(llvm::ArrayRef<ObjectId> ids) const {
  return llvm::any_of(ids, [&](ObjectId id) { return objects_[id].number.has_value(); });
}

std::vector<ObjectId> ObjectTable::newest_first(std::vector<ObjectId> ids) const {
  std::ranges::sort(ids, std::greater(), [&](ObjectId id) { return objects_[id].number; });
  return ids;
}

std::vector<ObjectId> ObjectTable::close_scope() {
  std::vector<ObjectId> ids = std::move(scopes_.back().objects);
  scopes_.pop_back();
  return newest_first(std::move(ids));
}

}  // namespace galpi::tool
