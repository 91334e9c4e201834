#pragma once

#include <set>
#include <vector>

#include "lower/machine.hpp"

namespace galpi::tool {

/// For each label, the labels that control can reach from it without passing another.
std::vector<std::set<unsigned>> transitions(const clang::FunctionDecl& function,
                                            const Machine& machine);

}  // namespace galpi::tool
