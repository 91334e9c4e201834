#pragma once

#include <galpi/core/duration.hpp>
#include <galpi/flow/flow.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

/// An endless flow that emits after each `period` from the start of its collection, on the
/// collector's clock. An element is the time at which it was due. The ticks keep their phase: a
/// collector that is late gets the newest that it has missed at once, and the others are dropped.
///
/// Throws: Misuse if `period` is zero or less.
[[nodiscard]] GALPI_API Flow<Instant> ticker(Duration period);

}  // namespace galpi
