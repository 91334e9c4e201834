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
  if (root.gave_way_at_.load() == 0) root.gave_way_at_.store(turns_run() + 1);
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
  const std::lock_guard lock(lock_);
  if (turns_.empty()) return nullptr;
  --size_;
  ++turns_run_;
  return std::unique_ptr<Turn>(turns_.pop_front());
}

// It goes back into the queue first, so that a thread which is free takes the next turn.
void TurnQueue::run() noexcept {
  const auto self = Ref<TurnQueue>::adopt(this);
  lock_.lock();
  const bool has_more = is_queued_ = size() > 1;
  lock_.unlock();
  if (has_more) dispatch_self();
  run_out_of_turn();
}

void TurnQueue::run_out_of_turn() noexcept {
  if (const std::unique_ptr<Turn> turn = pop()) turn->giver.run();
}

// Each is turned away by itself, so that a blocked thread can find it.
void TurnQueue::on_rejected() noexcept {
  while (const std::unique_ptr<Turn> turn = pop()) {
    context_.executor()->dispatch(turn->giver, DispatchReason::yielded);
  }
}

bool TurnQueue::is_spent() const noexcept {
  const std::lock_guard lock(lock_);
  for (const Turn* turn = turns_.front(); turn; turn = turns_.after(*turn)) {
    if (!turn->giver.is_spent()) return false;
  }
  return true;
}

// A blocked thread has taken these turns. One that was added since goes to the dispatcher.
void TurnQueue::drop_spent() noexcept {
  const auto self = Ref<TurnQueue>::adopt(this);
  lock_.lock();
  is_queued_ = false;
  lock_.unlock();
  while (const std::unique_ptr<Turn> turn = pop()) {
    if (turn->giver.is_spent()) {
      turn->giver.drop_spent();
    } else {
      context_.executor()->dispatch(turn->giver, DispatchReason::yielded);
    }
  }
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

// Unconfined coroutines have a queue on each thread, and so none to share. Nor has a closed pool.
void JobNode::on_giving_way() noexcept {
  if (executor().is_unconfined() || has_met_closed_executor() || !lane_around()) return;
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
