#pragma once

#include "lower/machine.hpp"
#include "lower/source.hpp"

namespace galpi::tool {

/// Works out the machine of one instance of a coroutine, and lays it out. Throws Refusal.
Machine build_machine(const Tokens& tokens, const FinishedEdits& finished,
                      const clang::FunctionDecl& written, const clang::FunctionDecl& instance);

}  // namespace galpi::tool
