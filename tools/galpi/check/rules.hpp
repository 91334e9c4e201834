#pragma once

#include <vector>

#include "check/configuration.hpp"
#include "check/findings.hpp"
#include "check/syntax.hpp"

namespace galpi::tool::check {

/// What the rules read and write for one translation unit.
struct Unit {
  const Configuration& configuration;
  std::vector<Function> compiled;   ///< The functions to check, with templates as instantiated.
  std::vector<Function> functions;  ///< Those, and the coroutine templates that have no instance.
  Outlines outlines = {};
  Findings findings = {};
};

/// Applies every rule.
void apply_rules(Unit& unit, Sema& sema);

/// Finds what dies before the coroutine, or the child, that borrows it.
void check_lifetimes(Unit& unit);

/// The same for a coroutine that runs on with no scope to wait for it.
void check_detached_coroutines(Unit& unit);

/// Finds objects that are let go while one of their member coroutines needs them.
void check_owners(Unit& unit);

/// Finds coroutine lambdas that are given to something that calls them and then drops them.
void check_continuations(Unit& unit);

/// Finds callbacks that outlive the continuation, or the cancelled frame, that they refer to.
void check_callbacks(Unit& unit);

/// Finds references and views, in coroutines, of a temporary that has gone.
void check_references_to_temporaries(Unit& unit);

/// Finds references and iterators that are kept across a wait while their container can change.
void check_stale_elements(Unit& unit);

/// Finds tasks and waits that nothing awaits.
void check_forgotten_awaits(Unit& unit);

/// Finds the calls that block a dispatcher's thread.
void check_blocking_calls(Unit& unit);

/// Finds cleanup after an await, in a coroutine that a cancellation destroys.
void check_skipped_cleanup(const Outline& coroutine, Findings& findings);

/// Finds loops that take a cancellation for a reason to try again.
void check_swallowed_cancellation(const Outline& coroutine, Findings& findings);

}  // namespace galpi::tool::check
