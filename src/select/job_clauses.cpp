#include <galpi/select/job_clauses.hpp>

#include <galpi/job/cancellation.hpp>

namespace galpi::detail {

ClauseEntry CompletionClause::enter(Caller /*caller*/) {
  job_.start();
  if (job_.add_listener(*this)) return ClauseEntry::registered;
  if (!claim()) return ClauseEntry::beaten;
  return wants_result_ && job_.outcome()->is_cancelled() ? ClauseEntry::won_checked
                                                         : ClauseEntry::won;
}

void CompletionClause::throw_if_cancelled() const {
  if (job_.outcome()->is_cancelled()) throw_abandoned("the awaited job was cancelled");
}

void CompletionClause::withdraw() noexcept { job_.remove_listener(*this); }

void CompletionClause::on_job_event(HeldLock& lock) noexcept {
  if (!claim()) return;
  lock.release();
  commit();
}

}  // namespace galpi::detail
