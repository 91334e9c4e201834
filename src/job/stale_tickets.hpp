#pragma once

#include <cstddef>

#include <galpi/support/intrusive_list.hpp>

namespace galpi::detail {

class JobNode;

/// A job's place among those that a queue still holds, though a blocked thread took their turn.
class StaleTicket : public ListLink<StaleTicket> {
 public:
  // Counted, since the next add() may come before the remove() of the last.
  void add(JobNode& job) noexcept;
  void remove() noexcept;

  [[nodiscard]] JobNode& job() const noexcept { return *job_; }

 private:
  JobNode* job_ = nullptr;
  std::size_t count_ = 0;
};

/// Has the queues let go of those jobs that have completed, whose code may be about to be unloaded.
/// It waits a second for an executor that cannot do that from the calling thread.
void drop_spent_tickets() noexcept;

}  // namespace galpi::detail
