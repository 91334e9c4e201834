// Listening to a job, and looking at it.

#include <cstdint>
#include <mutex>
#include <utility>
#include <vector>

#include <galpi/job/detail/job_node.hpp>

#include "job_extras.hpp"

namespace galpi::detail {
namespace {

template <class T>
void make_room(std::vector<T>& items, std::size_t more) {
  if (items.capacity() < items.size() + more) items.reserve(2 * (items.size() + more));
}

}  // namespace

bool JobNode::add_listener(JobListener& listener, JobEvent event) noexcept {
  using Turn = JobListener::Turn;
  const std::lock_guard lock(lock_);
  if (has(completed)) return false;
  if (event == JobEvent::cancelling) {
    if (is_cancelling()) return false;
    listener.turn_ = Turn::on_cancelling;
    listeners_.push_front(listener);
  } else {
    listener.turn_ = has_mark(joined) ? Turn::after_parent : Turn::before_parent;
    listeners_.push_back(listener);
  }
  return true;
}

bool JobNode::remove_listener(JobListener& listener) noexcept {
  const std::lock_guard lock(lock_);
  if (!listener.is_linked()) return false;
  listeners_.remove(listener);
  return true;
}

// The list is sorted by turn. Returns true if listeners of a later turn are left.
bool JobNode::notify_listeners(JobListener::Turn last_turn) noexcept {
  lock_.lock();
  return notify_listeners_locked(last_turn);
}

// It releases lock_.
bool JobNode::notify_listeners_locked(JobListener::Turn last_turn) noexcept {
  for (;; lock_.lock()) {
    HeldLock lock(lock_, std::adopt_lock);
    JobListener* const listener = listeners_.front();
    if (!listener || listener->turn_ > last_turn) return listener != nullptr;
    listeners_.remove(*listener);
    const bool is_last = listeners_.empty();
    listener->on_job_event(lock);
    if (is_last) return false;
  }
}

bool JobNode::has_error_for_await() const noexcept {
  return has(failed_first) || (has(completed) && failure_);
}

Failure JobNode::failure_with_note() noexcept {
  const JobExtras* const existing = existing_extras();
  std::unique_lock lock(lock_);
  Failure failure = existing ? Failure{failure_, existing->failure_note, existing->failure_calls}
                             : Failure{failure_, {}};
  lock.unlock();
  failure.calls = failure.calls.followed_by(launched_at());
  return failure;
}

void JobNode::mark_observed() noexcept {
  const std::lock_guard lock(lock_);
  set(observed);
}

Result<> JobNode::outcome() noexcept {
  if (!failure_) return is_cancelling() ? Result<>::cancelled() : Result<>::success();
  mark_observed();
  return Result<>(failure_with_note());
}

// The lock is dropped between batches, and the walk goes on after the last child that is still
// there. A cancellation turns the ring, so then it is read at once.
std::vector<Ref<JobNode>> JobNode::children(bool even_completed) {
  constexpr std::size_t batch_length = 256;
  std::vector<Ref<JobNode>> children;
  std::vector<JobNode*> passed;
  std::vector<Ref<JobNode>> stale;  // A last share must not go under the lock.
  Ref<JobNode> youngest;            // Of those at the start, so that no launcher is chased.
  for (std::unique_lock lock(lock_);; lock.lock()) {
    if (is_cancelling()) {
      std::swap(children, stale);
      passed.clear();
    }
    while (!passed.empty() && passed.back()->has_left_parent()) passed.pop_back();
    JobNode* child = passed.empty() ? children_.front() : children_.after(*passed.back());
    const std::size_t end = is_cancelling() ? SIZE_MAX : passed.size() + batch_length;
    bool has_all = false;
    for (; child && !has_all && passed.size() < end; child = children_.after(*child)) {
      if (child->presence() == Presence::idle) continue;
      children.push_back(Ref<JobNode>::share(child));
      passed.push_back(child);
      has_all = child == youngest.get() && !is_cancelling();
    }
    if (!child || has_all) break;
    if (!youngest) youngest = Ref<JobNode>::share(children_.back());
    lock.unlock();
    make_room(children, batch_length);
    make_room(passed, batch_length);
    for (std::size_t pause = 0; pause < batch_length / 2; ++pause) relax_cpu();
  }
  if (!even_completed)
    std::erase_if(children, [](const auto& child) { return child->is_completed(); });
  return children;
}

Ref<JobNode> JobNode::parent_while_incomplete() noexcept {
  const std::lock_guard lock(lock_);
  return Ref<JobNode>::share(has(completed) ? nullptr : parent_);
}

Context JobNode::context_while_incomplete() {
  const std::lock_guard lock(lock_);
  return has(completed) ? Context() : context();
}

}  // namespace galpi::detail
