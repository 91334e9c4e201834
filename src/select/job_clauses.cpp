#include <galpi/select/job_clauses.hpp>

namespace galpi::detail {

ClauseEntry CompletionClause::enter(Caller /*caller*/) {
  job_.start();
  if (job_.add_listener(*this)) return ClauseEntry::registered;
  if (!claim()) return ClauseEntry::beaten;
  return wants_result_ && job_.outcome()->is_cancelled() ? ClauseEntry::won_checked
                                                         : ClauseEntry::won;
}

void CompletionClause::withdraw() noexcept { job_.remove_listener(*this); }

void CompletionClause::on_job_event(HeldLock& lock) noexcept {
  if (!claim()) return;
  lock.release();
  commit();
}

}  // namespace galpi::detail
