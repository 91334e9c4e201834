#include "survey.hpp"

#include <utility>
#include <vector>

#include "core/thread_record.hpp"
#include "debug/outline.hpp"

namespace galpi::detail {
namespace {

using State = CoroutineInfo::State;

}  // namespace

Survey::Survey(const TimerQueue& clock, const JobNode* awaited) : clock_(clock), awaited_(awaited) {
  Snapshot all = take_snapshot();
  std::vector<std::size_t> root_of(all.size());
  std::vector<bool> is_wanted(all.size());
  for (std::size_t index = 0; index < all.size(); ++index) {
    const CoroutineInfo& seen = all[index];
    root_of[index] = seen.parent == CoroutineInfo::no_parent ? index : root_of[seen.parent];
    const bool is_own = seen.kind != CoroutineInfo::Kind::owned_scope && is_on_clock(seen);
    const bool is_under_own =
        seen.parent != CoroutineInfo::no_parent && is_on_clock(all[seen.parent]);
    if (is_own || is_under_own || seen.address == awaited) is_wanted[root_of[index]] = true;
  }
  std::vector<std::size_t> new_index(all.size());
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (!is_wanted[root_of[index]]) {
      is_scope_ending_ = is_scope_ending_ || may_be_own_scope_ending(all[index]);
      continue;
    }
    new_index[index] = trees_.size();
    CoroutineInfo& seen = trees_.emplace_back(std::move(all[index]));
    if (seen.parent != CoroutineInfo::no_parent) seen.parent = new_index[seen.parent];
  }
}

std::string Survey::dump() const { return render(trees_); }

// A thread that wakes a coroutine or ends a job does so before it passes that on. So whatever waits
// for nothing, and is not beneath the calling code, is about to be moved by another thread.
bool Survey::involves_other_threads() const {
  if (is_scope_ending_) return true;
  std::vector<bool> has_children(trees_.size());
  for (const CoroutineInfo& seen : trees_) {
    if (seen.parent != CoroutineInfo::no_parent) has_children[seen.parent] = true;
  }
  for (std::size_t index = 0; index < trees_.size(); ++index) {
    const CoroutineInfo& seen = trees_[index];
    if (seen.kind != CoroutineInfo::Kind::owned_scope && !is_on_clock(seen)) return true;
    if (seen.state == State::active || seen.keeps_test_waiting) return true;
    for (const Ref<JobNode>& job : seen.awaited_jobs) {
      if (is_off_clock(job->context_while_incomplete()) || job->is_completed()) return true;
    }
    if (seen.state == State::joining && !has_children[index]) return true;
    if (seen.state == State::lazy && seen.is_cancelling) return true;
  }
  return (awaited_ && awaited_->is_completed()) || is_another_thread_telling_late_listeners();
}

void Survey::cancel_all() const {
  for (const CoroutineInfo& seen : trees_) {
    if (seen.job && seen.kind != CoroutineInfo::Kind::owned_scope && is_on_clock(seen)) {
      seen.job->cancel();
    }
  }
}

// Its last child has gone, so its tree is not wanted. Once it completes, its clock is unknown too.
bool Survey::may_be_own_scope_ending(const CoroutineInfo& seen) const {
  if (seen.kind != CoroutineInfo::Kind::owned_scope) return false;
  return seen.state == State::completing || (seen.state == State::joining && is_on_clock(seen));
}

bool Survey::is_on_clock(const CoroutineInfo& seen) const {
  return seen.context.executor() && !is_off_clock(seen.context);
}

bool Survey::is_off_clock(const Context& context) const {
  return context.executor() && &context.executor()->timers() != &clock_;
}

}  // namespace galpi::detail
