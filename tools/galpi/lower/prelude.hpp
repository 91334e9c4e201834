#pragma once

#include <deque>
#include <set>
#include <string>
#include <vector>

#include "lower/object_table.hpp"
#include "lower/step_writer.hpp"
#include "lower/type_names.hpp"

namespace galpi::tool {

/// What stands before the frame, so that its slots have types: the coroutine's local types and
/// constants, aliases, and the functions that make closures.
class Prelude {
 public:
  Prelude(const Source& source, Names& names, const ObjectTable& objects, const StepWriter& steps);

  /// How types are spelled there.
  TypeNames types;

  void add(Code declaration);
  void add_first(Code declaration);
  /// Declares an alias, and returns its name.
  std::string alias(const std::string& stem, const Code& type, clang::QualType ast_type);
  /// What `decltype(name)` meant in the source.
  std::string declared_type(ObjectId id);
  /// The code as an unevaluated operand that is valid in the prelude.
  Code in_type(const Code& code);

  /// Returns the code that makes the closure.
  Code add_closure(Closure closure);
  [[nodiscard]] const Closure& closure(ClosureId id) const { return closures_[id]; }

  void require(Support support) { support_.insert(support); }

  /// Moves all of it into the machine.
  void give_to(Machine& machine);

 private:
  Code stand_in(ObjectId id) const;
  Code call_factory(Closure& closure);

  const Source* source_;
  Names* names_;
  const ObjectTable* objects_;
  const StepWriter* steps_;
  std::vector<Declaration> declarations_;
  std::deque<Closure> closures_;
  std::set<Support> support_{Support::machine};
  llvm::DenseMap<ObjectId, std::string> declared_types_;
};

}  // namespace galpi::tool
