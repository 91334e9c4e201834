// How the lanes of a long computation share one place in their dispatcher's queue.

#include "turn_queue.hpp"

#include <memory>
#include <mutex>
#include <new>
#include <utility>

namespace galpi::detail {

void TurnQueue::add(Lane& root, JobNode& giver) {
  auto* const turn = new Turn(root, giver);
  ++root.turns_in_queue_;
  root.turns_since_steal_.fetch_add(1, std::memory_order_relaxed);
  giver.mark_queued();
  lock_.lock();
  turns_.push_back(*turn);
  ++size_;
  const bool was_queued = std::exchange(is_queued_, true);
  lock_.unlock();
  if (!was_queued) dispatch_self();
}

void TurnQueue::dispatch_self() noexcept {
  retain();
  context_.executor()->dispatch(*this, DispatchReason::yielded);
}

std::unique_ptr<TurnQueue::Turn> TurnQueue::pop() noexcept {
  if (turns_.empty()) return nullptr;
  --size_;
  ++turns_run_;
  return std::unique_ptr<Turn>(turns_.pop_front());
}

// It goes back into the queue first, so that a thread which is free takes the next turn.
void TurnQueue::run() noexcept {
  const auto self = Ref<TurnQueue>::adopt(this);
  const bool is_rejected = std::exchange(is_rejected_, false);
  lock_.lock();
  const std::unique_ptr<Turn> turn = pop();
  const bool has_more = is_queued_ = !turns_.empty();
  lock_.unlock();
  if (has_more) dispatch_self();
  if (!turn) return;
  if (is_rejected) turn->giver.on_rejected();
  turn->giver.run();
}

void TurnQueue::run_out_of_turn() noexcept {
  lock_.lock();
  const std::unique_ptr<Turn> turn = pop();
  lock_.unlock();
  if (turn) turn->giver.run();
}

bool TurnQueue::is_spent() const noexcept {
  const std::lock_guard lock(lock_);
  for (const Turn* turn = turns_.front(); turn; turn = turns_.after(*turn)) {
    if (!turn->giver.is_spent()) return false;
  }
  return true;
}

// A blocked thread has taken these turns. One that was added since keeps its place.
void TurnQueue::drop_spent() noexcept {
  const auto self = Ref<TurnQueue>::adopt(this);
  std::unique_lock lock(lock_);
  while (!turns_.empty() && turns_.front()->giver.is_spent()) {
    {
      const std::unique_ptr<Turn> turn = pop();
      lock.unlock();
      turn->giver.drop_spent();
    }
    lock.lock();
  }
  const bool has_more = is_queued_ = !turns_.empty();
  lock.unlock();
  if (has_more) dispatch_self();
}

bool Lane::queue_among_lanes(JobNode& giver) noexcept try {
  std::atomic<TurnQueue*>& shared = scope_.outermost_.turn_queue_;
  TurnQueue* queue = shared.load(std::memory_order_acquire);
  if (!queue) {
    auto made = Ref<TurnQueue>::adopt(new TurnQueue(context()));
    if (shared.compare_exchange_strong(queue, made.get())) queue = made.detach();
  }
  // Once the giver is queued, the whole group may end.
  Ref<TurnQueue>::share(queue)->add(root_, giver);
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

// The lane that this job is, or whose child awaits it on the same dispatcher; else null.
JobNode* JobNode::lane_around() noexcept {
  JobNode* job = this;
  while (job->is_scope && job->parent_) job = job->parent_;
  return job->is_lane() && &job->executor() == &executor() ? job : nullptr;
}

void JobNode::on_giving_way() noexcept {
  if (!lane_around()) return;
  const std::lock_guard lock(lock_);
  set_flag(gives_way);
}

bool JobNode::queue_if_giving_way(DispatchReason reason) noexcept {
  if (!has_flag(gives_way)) return false;
  lock_.lock();
  set_flag(gives_way, false);
  lock_.unlock();
  return reason == DispatchReason::yielded && lane_around()->queue_among_lanes(*this);
}

}  // namespace galpi::detail
