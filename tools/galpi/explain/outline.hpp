#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lower/machine.hpp"

namespace galpi::tool {

struct OutlineLine {
  std::string text;
  std::optional<unsigned> label{};  ///< If the line leads to a label, or is its `case`.
  std::string member{};             ///< If the line declares a member, its Saved::name.
};

/// The machine as it is taught: a struct of the label and the saved variables, and a `switch` that
/// holds the user's own statements. It is for reading, and does not compile.
std::vector<OutlineLine> outline(const Machine& machine);

}  // namespace galpi::tool
