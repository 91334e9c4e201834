#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <galpi/core/detail/error_notes.hpp>
#include <galpi/job/detail/job_node.hpp>
#include <galpi/platform/stop_token.hpp>

#include "job_watch.hpp"
#include "loans.hpp"
#include "stale_tickets.hpp"

namespace galpi::detail {

/// The text of a cancel(), which all the jobs that it reaches share.
class CancelReason {
 public:
  explicit CancelReason(std::string_view text) : text_(text) {}

  [[nodiscard]] const std::string& text() const noexcept { return text_; }

  void retain() noexcept { owners_.add(); }
  void release() noexcept {
    if (owners_.drop()) delete this;
  }

 private:
  RefCount owners_;
  const std::string text_;
};

/// What few jobs have, kept apart so that the others stay small.
struct JobExtras : Pooled {
  // These belong to the thread that runs the job.
  RecentErrors recent_errors;
  Ref<Loans> loans;

  StaleTicket stale_ticket;

  // Set at most once, before the job is seen to be cancelling.
  Ref<CancelReason> cancel_reason;
  // Set at most once, before the job is seen to be overdue.
  Ref<CancelReason> overdue_reason;

  // Set at most once, by the thread that runs the job, and before the flag.
  std::shared_ptr<std::atomic<std::size_t>> interruptions;
  std::atomic<bool> counts_interruptions{false};

  // The job's lock guards the rest.
  ErrorNote failure_note;
  CallTrail failure_calls;
  ScopeObject* newest_object = nullptr;
  std::optional<stop_source> stop;
  Ref<ThreadWork> thread_work;
  std::vector<Ref<JobWatch>> watches;
  std::vector<Ref<JobNode>> dependencies;
};

}  // namespace galpi::detail
