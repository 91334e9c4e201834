#pragma once

#include <string>
#include <vector>

#include "driver/coroutines.hpp"
#include "lower/machine.hpp"

namespace galpi::tool {

/// The statements that serve every instance of a coroutine, given each one's printed machine. Those
/// that need different code are chosen by `if constexpr`. Adds to `support`. Throws Refusal.
std::string merge_variants(const Coroutine& coroutine, llvm::ArrayRef<std::string> machines,
                           std::set<Support>& support);

}  // namespace galpi::tool
