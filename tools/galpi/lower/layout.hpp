#pragma once

#include "lower/machine.hpp"

namespace galpi::tool {

/// Decides, from the order of a machine's steps, where each object is kept, what each label saves,
/// what each jump leaves behind, and how large the frame is.
void lay_out(Machine& machine);

}  // namespace galpi::tool
