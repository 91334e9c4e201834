#include "lower/object.hpp"

#include <llvm/ADT/StringExtras.h>

#include "lower/refusal.hpp"
#include "lower/type_names.hpp"

namespace galpi::tool {

std::string Object::reference_type() const {
  return as_simple_type(llvm::StringRef(type).rtrim("& ").str()) + "&";
}

std::string Object::captured_type() const {
  if (!type.empty()) return type;
  return (is_read_only ? "const " : "") + ("std::remove_reference_t<decltype(" + name + ")>");
}

Code Closure::wrapped(const std::deque<Object>& objects, const std::string& captures) const {
  if (!obstacle.empty()) refuse(place, obstacle);
  std::vector<std::string> parameters;
  for (const ObjectId id : inputs) {
    const Object& input = objects[id];
    if (input.kind == Object::Kind::static_local) {
      if (captures == "&") continue;
      refuse(place, "a closure that is kept in the frame uses the static variable '" + input.name +
                        "', whose initialiser is not constant");
    }
    if (input.kind == Object::Kind::pack) {
      parameters.push_back("decltype(" + input.name + ")&&... " + input.name);
    } else if (input.kind == Object::Kind::captured_pack) {
      refuse(place, "a closure that is kept in the frame uses a captured pack");
    } else if (input.kind == Object::Kind::captured) {
      parameters.push_back(input.captured_type() + "& " + input.name);
    } else {
      parameters.push_back(input.reference_type() + " " + input.source_name);
    }
  }
  return "[" + captures + "](" + llvm::join(parameters, ", ") + ") { return " + code + "; }";
}

Code Closure::arguments(const std::deque<Object>& objects) const {
  std::vector<Code> passed;
  for (const ObjectId id : inputs) {
    const Object& input = objects[id];
    if (input.kind == Object::Kind::pack) {
      passed.emplace_back("std::forward<decltype(" + input.name + ")>(" + input.name + ")...");
    } else if (input.kind != Object::Kind::static_local) {
      passed.push_back(Code::value(id));
    }
  }
  return "(" + join(passed, ", ") + ")";
}

}  // namespace galpi::tool
