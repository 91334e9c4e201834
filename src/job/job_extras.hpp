#pragma once

#include <optional>
#include <vector>

#include <galpi/core/detail/error_notes.hpp>
#include <galpi/job/detail/job_node.hpp>
#include <galpi/platform/stop_token.hpp>

#include "job_watch.hpp"
#include "loans.hpp"
#include "stale_tickets.hpp"

namespace galpi::detail {

/// What few jobs have, kept apart so that the others stay small.
struct JobExtras : Pooled {
  // These belong to the thread that runs the job.
  RecentErrors recent_errors;
  Ref<Loans> loans;

  StaleTicket stale_ticket;

  // The job's lock guards the rest.
  ErrorNote failure_note;
  ScopeObject* newest_object = nullptr;
  std::optional<stop_source> stop;
  Ref<ThreadWork> thread_work;
  std::vector<Ref<JobWatch>> watches;
  std::vector<Ref<JobNode>> dependencies;
};

}  // namespace galpi::detail
