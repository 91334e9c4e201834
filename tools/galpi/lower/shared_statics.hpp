#pragma once

#include "driver/coroutines.hpp"

namespace galpi::tool {

/// Refuses an inline coroutine or a template that has a static variable. Lowering changes that
/// variable's symbol, so a source that is not lowered would have a second one.
void refuse_shared_statics(const Coroutine& coroutine);

}  // namespace galpi::tool
