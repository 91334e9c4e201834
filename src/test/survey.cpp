#include "survey.hpp"

#include <utility>
#include <vector>

#include "core/thread_record.hpp"
#include "debug/outline.hpp"

namespace galpi::detail {
namespace {

using State = CoroutineInfo::State;

}  // namespace

Survey::Survey(const TimerQueue& clock, const JobNode* awaited) : clock_(clock) {
  Snapshot all = take_snapshot();
  // In this order: a job that the snapshot has missed has told its listeners, or is telling them.
  involves_other_threads_ = may_any_move(all) || is_another_thread_telling_listeners();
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
    if (!is_wanted[root_of[index]]) continue;
    new_index[index] = trees_.size();
    CoroutineInfo& seen = trees_.emplace_back(std::move(all[index]));
    if (seen.parent != CoroutineInfo::no_parent) seen.parent = new_index[seen.parent];
  }
}

std::string Survey::dump() const { return render(trees_); }

void Survey::cancel_all() const {
  for (const CoroutineInfo& seen : trees_) {
    if (seen.job && seen.kind != CoroutineInfo::Kind::owned_scope && is_on_clock(seen)) {
      seen.job->cancel();
    }
  }
}

bool Survey::may_any_move(const Snapshot& all) const {
  std::vector<bool> has_children(all.size());
  for (const CoroutineInfo& seen : all) {
    if (seen.parent != CoroutineInfo::no_parent) has_children[seen.parent] = true;
  }
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (may_move(all[index], has_children[index])) return true;
  }
  return false;
}

// A thread that wakes a coroutine or ends a job does so before it passes that on. So whatever waits
// for nothing, and is not beneath the calling code, is about to be moved by another thread.
bool Survey::may_move(const CoroutineInfo& seen, bool has_children) const {
  switch (seen.state) {
    case State::active:
    case State::completing:
      return true;
    case State::waiting:
      // Coroutines that wake each other can all be seen waiting, since they are read one by one.
      return seen.is_wait_external || !is_on_clock(seen);
    case State::in_scope:
    case State::joining:
      return !has_children;
    case State::lazy:
      return seen.is_cancelling;
    case State::running:
    case State::open:
      break;
  }
  return false;
}

bool Survey::is_on_clock(const CoroutineInfo& seen) const {
  return seen.context.executor() && &seen.context.executor()->timers() == &clock_;
}

}  // namespace galpi::detail
