#include "survey.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>
#include <vector>

#include <galpi/core/detail/activation.hpp>

#include "core/thread_record.hpp"
#include "debug/outline.hpp"

namespace galpi::detail {
namespace {

using State = CoroutineInfo::State;

// That of this test, of one around it, or of one that has ended.
bool is_on_this_threads_virtual_clock(const CoroutineInfo& seen) {
  Executor* const executor = seen.context.executor();
  return executor && executor->timers().is_virtual() && executor->needs_calling_thread();
}

// A thread that wakes a coroutine or ends a job does so before it passes that on. So whatever waits
// for nothing is about to be moved by another thread. On a real dispatcher any wait counts: a
// timeout may end it, and two that wake each other can both be seen waiting.
bool may_move(const CoroutineInfo& seen, bool awaits_a_job) {
  const bool is_elsewhere =
      seen.kind != CoroutineInfo::Kind::owned_scope && !is_on_this_threads_virtual_clock(seen);
  switch (seen.state) {
    case State::active:
    case State::completing:
      return true;
    case State::waiting:
      return is_elsewhere || seen.is_wait_external;
    case State::in_scope:
    case State::joining:
      return is_elsewhere || !awaits_a_job;
    case State::lazy:
      return seen.is_cancelling;
    case State::running:
    case State::open:
      break;
  }
  return false;
}

std::unordered_set<const Coroutine*> awaiters_of_jobs(const Snapshot& all) {
  std::unordered_set<const Coroutine*> awaiters;
  for (const CoroutineInfo& seen : all) {
    if (seen.parent != CoroutineInfo::no_parent) awaiters.insert(all[seen.parent].address);
    // The caller of run_within() is not the parent of that scope.
    if (seen.kind == CoroutineInfo::Kind::scope) awaiters.insert(seen.job->scope_caller());
  }
  return awaiters;
}

// The job that has called run_test cannot move before that returns, nor can those that only wait
// for it.
std::vector<bool> which_may_move(const Snapshot& all) {
  const std::unordered_set<const Coroutine*> awaiters = awaiters_of_jobs(all);
  std::vector<bool> is_around_test(all.size());
  std::vector<bool> moves(all.size());
  for (std::size_t index = all.size(); index-- > 0;) {  // Children first.
    const CoroutineInfo& seen = all[index];
    const bool is_here = seen.state != State::waiting && Activation::is_running_here(*seen.address);
    const bool runs_on = seen.state == State::waiting || seen.state == State::active;
    if ((is_around_test[index] && !runs_on) ||
        (is_here && !is_on_this_threads_virtual_clock(seen))) {
      if (seen.parent != CoroutineInfo::no_parent) is_around_test[seen.parent] = true;
    } else if (!is_here) {
      moves[index] = may_move(seen, awaiters.contains(seen.address));
    }
  }
  return moves;
}

}  // namespace

Survey::Survey(const TimerQueue& clock, const JobNode* awaited) : clock_(clock) {
  Snapshot all = take_snapshot();
  const std::vector<bool> moves = which_may_move(all);
  // A job that the snapshot has missed has told its listeners by now, or is telling them.
  involves_other_threads_ =
      std::ranges::count(moves, true) != 0 || is_another_thread_telling_listeners();
  std::vector<std::size_t> root_of(all.size());
  std::vector<Snapshot*> list_of_root(all.size());
  for (std::size_t index = 0; index < all.size(); ++index) {
    const CoroutineInfo& seen = all[index];
    root_of[index] = seen.parent == CoroutineInfo::no_parent ? index : root_of[seen.parent];
    const bool is_own = seen.kind != CoroutineInfo::Kind::owned_scope && is_on_clock(seen);
    const bool is_under_own =
        seen.parent != CoroutineInfo::no_parent && is_on_clock(all[seen.parent]);
    Snapshot*& list = list_of_root[root_of[index]];
    if (moves[index] && !list) list = &moving_outside_;
    if (is_own || is_under_own || seen.address == awaited) list = &trees_;
  }
  std::vector<std::size_t> new_index(all.size());
  for (std::size_t index = 0; index < all.size(); ++index) {
    Snapshot* const list = list_of_root[root_of[index]];
    if (!list) continue;
    new_index[index] = list->size();
    CoroutineInfo& seen = list->emplace_back(std::move(all[index]));
    if (seen.parent != CoroutineInfo::no_parent) seen.parent = new_index[seen.parent];
  }
}

std::string Survey::dump() const { return render(trees_); }

std::string Survey::dump_outside() const {
  if (moving_outside_.empty()) return {};
  return "Outside the test, these might still have woken it:\n" + render(moving_outside_);
}

void Survey::cancel_all() const {
  for (const CoroutineInfo& seen : trees_) {
    if (seen.job && seen.kind != CoroutineInfo::Kind::owned_scope && is_on_clock(seen)) {
      seen.job->cancel();
    }
  }
}

bool Survey::is_on_clock(const CoroutineInfo& seen) const {
  return seen.context.executor() && &seen.context.executor()->timers() == &clock_;
}

}  // namespace galpi::detail
