// How children that a lane has not claimed get lanes of their own.

#include <cstdint>
#include <memory>
#include <mutex>
#include <new>
#include <utility>

#include <galpi/core/detail/activation.hpp>
#include <galpi/core/task.hpp>
#include <galpi/job/cancellation.hpp>
#include <galpi/job/detail/lane.hpp>
#include "turn_queue.hpp"

namespace galpi::detail {

/// Takes one turn for a chain. It is a job so that closing, blocking waits and dumps all see it. It
/// steals even if it is cancelled, since a lane must drop the children that will never begin.
class StealJob final : public JobNode {
 public:
  explicit StealJob(Lane& root) noexcept
      : JobNode({.is_in_group = true}), root_(Ref<Lane>::share(&root)) {
    mark_started();
    attach(root.scope_, {}, root.launched_at());
  }

 private:
  Frame& make_body() override {
    Task<> task = take_turn();
    Slot<void> nothing;
    return release_frame(task, nothing);
  }

  Task<> take_turn() {
    while (should_put_off(*root_)) {
      const std::uint32_t turns = turn_queue().turns_run();
      static_cast<void>(co_await outcome_of(yield()));
      if (turn_queue().turns_run() == turns && !is_cancelling()) co_return take_waiting_turn();
    }
    if (was_rejected()) root_->scope_.on_rejected();
    Lane* const stolen = steal_from(*root_);
    if (executor().is_serial()) {
      start_in_order(Ref<Lane>::share(stolen));
    } else {
      stolen_ = stolen;
    }
  }

  // The queue is waiting for another thread, or for this one to stop blocking. The turn may be
  // long, so it is run after this job has ended, and the chain gets another.
  void take_waiting_turn() noexcept {
    queue_to_run_ = Ref<TurnQueue>::share(&turn_queue());
    root_->has_steal_job_.store(false);
    root_->queue_steal_job();
  }

  Coroutine* on_body_end(Ending ending) noexcept override {
    const Ref<TurnQueue> queue = std::move(queue_to_run_);
    Coroutine* const stolen = stolen_;  // The scope waits for it, and so gives no caller.
    Coroutine* const caller = JobNode::on_body_end(ending);
    if (queue && !caller) queue->run_out_of_turn();
    return stolen ? stolen : caller;
  }

  // All in this turn, so that no child which has waited goes on before the last has begun.
  void start_in_order(Ref<Lane> lane) {
    while (lane) {
      lane->run_turn();
      if (should_put_off(*lane) || this_thread_state().innermost->spend_budget(*this)) return;
      lane = Ref<Lane>::share(steal_from(*lane));
    }
  }

  // While lanes wait for a thread, one more gets nothing done sooner, and a steal after each turn
  // would make the whole tree jobs. But a child may be waiting in a loop for a sibling, so the
  // steals go on, ever more rarely.
  [[nodiscard]] bool should_put_off(const Lane& root) const noexcept {
    if (root.turns_in_queue_.load() == 0 || is_cancelling()) return false;
    if (root.starts_at_once_ && !ChildRange::unpack(root.unclaimed_.load()).empty()) return false;
    const std::uint64_t waiting = turn_queue().size();
    return root.turns_since_steal_.load(std::memory_order_relaxed) < waiting * waiting;
  }

  /// Only once a lane has given way.
  [[nodiscard]] TurnQueue& turn_queue() const noexcept {
    return *root_->scope_.outermost_.turn_queue_.load();
  }

  // Under chain_lock_.
  [[nodiscard]] static Lane* first_with_unclaimed(Lane* lane) noexcept {
    while (lane && ChildRange::unpack(lane->unclaimed_.load()).empty()) lane = lane->inner_;
    return lane;
  }

  // Under chain_lock_. A serial dispatcher starts children in order, so it needs them all.
  [[nodiscard]] static ChildRange take_from(Lane& victim, bool takes_all) noexcept {
    for (std::uint64_t seen = victim.unclaimed_.load();;) {
      const ChildRange all = ChildRange::unpack(seen);
      if (all.empty()) return {};
      const std::uint32_t middle = takes_all ? all.first : all.first + (all.end - all.first) / 2;
      if (victim.unclaimed_.compare_exchange_weak(seen, ChildRange{all.first, middle}.pack())) {
        return {middle, all.end};
      }
    }
  }

  /// Gives a lane that has not begun, or null. Any chain but this job's has a steal job of its own.
  [[nodiscard]] Lane* steal_from(Lane& root) {
    const bool is_serial = executor().is_serial();
    std::unique_lock lock(root.chain_lock_);
    Lane* stolen = nullptr;
    Lane* victim = &root;
    while (!stolen && (victim = first_with_unclaimed(victim))) {
      auto thief = std::make_unique<Lane>(victim->scope_, nullptr);
      if (const ChildRange loot = take_from(*victim, is_serial); !loot.empty()) {
        stolen = thief.release();
        stolen->enter_with(loot, victim->starts_at_once_);
        root.turns_since_steal_.store(0, std::memory_order_relaxed);
      }
    }
    if (&root != root_.get()) return stolen;
    root.has_steal_job_.store(false);
    const bool has_more = first_with_unclaimed(&root) != nullptr;
    lock.unlock();
    if (has_more) root.queue_steal_job();
    return stolen;
  }

  Ref<Lane> root_;
  Lane* stolen_ = nullptr;
  Ref<TurnQueue> queue_to_run_;
};

void Lane::queue_steal_job() noexcept try {
  if (has_steal_job_.exchange(true)) return;
  (new StealJob(*this))->dispatch(DispatchReason::started);
} catch (const std::bad_alloc&) {
  scope_.fail({std::current_exception(), {}});
}

}  // namespace galpi::detail
