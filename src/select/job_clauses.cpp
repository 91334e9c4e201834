#include <galpi/select/job_clauses.hpp>

#include <galpi/job/cancellation.hpp>

namespace galpi::detail {

Clause::Entry CompletionClause::enter(Caller /*caller*/) {
  job_.start();
  if (job_.add_listener(*this)) return Entry::registered;
  if (!claim()) return Entry::beaten;
  return wants_result_ && job_.outcome()->is_cancelled() ? Entry::won_checked : Entry::won;
}

void CompletionClause::throw_if_cancelled() const {
  if (!job_.outcome()->is_cancelled()) return;
  throw_abandoned("the awaited job was cancelled", job_.cancel_reason());
}

void CompletionClause::withdraw() noexcept { job_.remove_listener(*this); }

void CompletionClause::on_job_event(HeldLock& lock) noexcept {
  if (!claim()) return;
  lock.release();
  commit();
}

}  // namespace galpi::detail
