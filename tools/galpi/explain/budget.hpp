#pragma once

#include "driver/command.hpp"
#include "explain/explanation.hpp"

namespace galpi::tool {

/// Reports each frame of more than `budget` bytes on standard error, as a compiler would, and warns
/// of each whose size is not known. Returns Status::findings if any is over.
Status check_budget(llvm::ArrayRef<Explanation> coroutines, std::uint64_t budget);

}  // namespace galpi::tool
