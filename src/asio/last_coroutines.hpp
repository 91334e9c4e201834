#pragma once

#include <memory>
#include <vector>

#include <galpi/core/duration.hpp>
#include <galpi/job/executor_closing.hpp>

#include "context_client.hpp"

namespace galpi::detail {

/// The coroutines that a context's destructor finds in a cleanup, or waiting for something else
/// than the context. They may own its I/O objects, so they have to end before it does.
class LastCoroutines {
 public:
  using Clients = std::vector<std::shared_ptr<ContextClient>>;

  /// Cancels them the first time. It never blocks, and returns false to be called again.
  [[nodiscard]] bool try_to_end(const Clients& clients, ExecutorClosing& closing) noexcept;

 private:
  void begin(const Clients& clients);
  void give_up();

  bool has_begun_ = false;
  std::vector<Job> roots_;   // Those of async_run, whose clients do the waiting.
  std::vector<Job> others_;  // Those on the context's dispatchers.
  Instant last_ending_;
};

}  // namespace galpi::detail
