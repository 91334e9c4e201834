#include "survey.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <galpi/core/waiter.hpp>

#include "debug/outline.hpp"

namespace galpi::detail {
namespace {

using State = CoroutineInfo::State;

// A blocked destructor may wait for a job that stands for several others.
bool has_only_completed_dependencies(JobNode& job) {
  std::vector<Ref<JobNode>> related;
  if (job.is_bodiless) static_cast<void>(job.look_around(related));
  return !related.empty() &&
         std::ranges::all_of(related, [](const auto& each) { return each->is_completed(); });
}

}  // namespace

Survey::Survey(const TimerQueue& clock, JobNode* awaited) : clock_(clock), awaited_(awaited) {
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
    if (seen.state == State::active || (seen.waiter && seen.waiter->is_external())) return true;
    if (seen.state == State::joining && !has_children[index]) return true;
    if (seen.state == State::lazy && seen.is_cancelling) return true;
  }
  return awaited_ && (awaited_->is_completed() || has_only_completed_dependencies(*awaited_));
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
  Executor* const executor = seen.context.executor();
  return executor && &executor->timers() == &clock_;
}

}  // namespace galpi::detail
