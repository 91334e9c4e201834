// Which deadline holds for a job.

#include <algorithm>

#include <galpi/core/errors.hpp>
#include <galpi/core/timers.hpp>
#include <galpi/job/job.hpp>

namespace galpi {
namespace {

// A test in virtual time may call into a real dispatcher.
Instant translate(Instant time, const TimerQueue& from, const TimerQueue& to) noexcept {
  if (&from == &to || (!from.is_virtual() && !to.is_virtual())) return time;
  return to.now() + Duration(time - from.now());
}

}  // namespace

void detail::JobNode::note_deadline(Instant /*deadline*/) {
  throw Misuse("only a scope that is awaited has a deadline; wrap the work in coroutine_scope");
}

std::optional<Instant> Job::deadline() const {
  detail::Ref<detail::JobNode> job = share();
  const Context own = job->context_while_incomplete();
  Instant earliest = Instant::max();
  while (job && own.executor()) {
    if (const Instant time = job->deadline(); time != Instant::max()) {
      const Context theirs = job->context_while_incomplete();
      if (!theirs.executor()) return std::nullopt;
      earliest = std::min(earliest,
                          translate(time, theirs.executor()->timers(), own.executor()->timers()));
    }
    job = job->is_shielded ? detail::Ref<detail::JobNode>() : job->parent_while_incomplete();
  }
  return earliest == Instant::max() ? std::nullopt : std::optional(earliest);
}

}  // namespace galpi
