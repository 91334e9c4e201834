#pragma once

#include <llvm/ADT/DenseMap.h>

#include <deque>
#include <optional>
#include <vector>

#include "lower/names.hpp"
#include "lower/object.hpp"

namespace galpi::tool {

/// The objects of a machine that is being built, and the blocks whose ends will release them.
class ObjectTable {
 public:
  explicit ObjectTable(Names& names) : names_(&names) {}

  ObjectId add(Object object);
  Object& operator[](ObjectId id) { return objects_[id]; }
  [[nodiscard]] const std::deque<Object>& all() const { return objects_; }

  /// A variable is known by the location of its name.
  void bind(clang::SourceLocation variable, ObjectId id) { by_variable_[variable] = id; }
  [[nodiscard]] std::optional<ObjectId> find(clang::SourceLocation variable) const;

  /// Gives an object with a destructor its place in the order of construction, if it has none.
  unsigned number(ObjectId id);
  [[nodiscard]] unsigned destructible_count() const { return destructible_count_; }
  [[nodiscard]] bool any_has_destructor(llvm::ArrayRef<ObjectId> ids) const;
  [[nodiscard]] std::vector<ObjectId> newest_first(std::vector<ObjectId> ids) const;

  struct Scope {
    unsigned last = 0;  ///< The block's last token.
    std::vector<ObjectId> objects{};
  };
  void open_scope(unsigned last) { scopes_.push_back({.last = last}); }
  /// The innermost one.
  [[nodiscard]] const Scope& scope() const { return scopes_.back(); }
  void add_to_scope(ObjectId id) { scopes_.back().objects.push_back(id); }
  /// Returns its objects, in the order in which they die.
  std::vector<ObjectId> close_scope();

 private:
  Names* names_;
  std::deque<Object> objects_;
  llvm::DenseMap<clang::SourceLocation, ObjectId> by_variable_;
  unsigned destructible_count_ = 0;
  std::vector<Scope> scopes_;
};

}  // namespace galpi::tool
