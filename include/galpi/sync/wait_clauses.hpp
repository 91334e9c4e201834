#pragma once

#include <utility>

#include <galpi/select/clause.hpp>
#include <galpi/sync/detail/gate.hpp>
#include <galpi/sync/event.hpp>
#include <galpi/sync/latch.hpp>

namespace galpi {

/// A select case: when `event` is set, calls `handler()`.
///
/// Lifetime: unless this case wins, the event must outlive the select.
template <class Handler>
auto on_wait(const Event& event, Handler&& handler) {
  return on_clause(detail::GateClause(gate_of(event)), std::forward<Handler>(handler));
}

/// The same for when `latch` is at zero.
template <class Handler>
auto on_wait(const Latch& latch, Handler&& handler) {
  return on_clause(detail::GateClause(gate_of(latch)), std::forward<Handler>(handler));
}

}  // namespace galpi
