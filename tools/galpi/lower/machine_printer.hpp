#pragma once

#include <string>

#include "lower/step_printer.hpp"

namespace galpi::tool {

/// The C++ statements that take the place of a coroutine's body: its frame, its resume function,
/// and what starts them. Throws Refusal.
std::string print_machine(const Machine& machine, PrintOptions options);

}  // namespace galpi::tool
