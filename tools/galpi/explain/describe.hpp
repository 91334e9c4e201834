#pragma once

#include <vector>

#include "explain/explanation.hpp"
#include "lower/lowered_file.hpp"

namespace galpi::tool {

/// One for each machine in the file, and one for each coroutine that was refused.
std::vector<Explanation> describe(const LoweredFile& file);

}  // namespace galpi::tool
