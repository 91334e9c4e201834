#pragma once

#include <cstddef>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include <galpi/core/dispatcher.hpp>

namespace galpi::detail {

class Coroutine;

using CoroutineSet = std::unordered_set<const Coroutine*>;  // Only for comparing.

/// The coroutines of one executor.
struct Headcount {
  std::optional<Dispatcher> dispatcher;
  std::size_t coroutines = 0;
  std::size_t queued = 0;
  CoroutineSet running;
};

struct Census {
  std::unordered_map<const Executor*, Headcount> by_executor;
  std::size_t size = 0;  // Jobs and jobless coroutines. If it is over the limit, some are missing.
};

/// Counts every coroutine of the process, where its innermost scope runs. It looks whether those in
/// `suspects` are running, or whether any is if that is null. It gives up on finding more than
/// `limit`. Callable from any thread.
[[nodiscard]] Census take_census(const CoroutineSet* suspects, std::size_t limit);

}  // namespace galpi::detail
