#include <galpi/select/job_clauses.hpp>

namespace galpi::detail {

Entry CompletionClause::enter(Caller /*caller*/) {
  job_.start();
  if (job_.add_listener(*this)) return Entry::registered;
  if (!claim()) return Entry::beaten;
  return wants_result_ && job_.outcome()->is_cancelled() ? Entry::won_checked : Entry::won;
}

void CompletionClause::withdraw() noexcept { job_.remove_listener(*this); }

void CompletionClause::on_job_event(HeldLock& lock) noexcept {
  if (!claim()) return;
  lock.release();
  commit();
}

}  // namespace galpi::detail
