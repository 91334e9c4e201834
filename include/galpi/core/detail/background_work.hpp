#pragma once

#include <galpi/core/context.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// Marks the coroutines of a test's background scope, on whichever dispatcher they are.
struct GALPI_API BackgroundWork : ContextElement {};

}  // namespace galpi::detail
