// How children that a lane has not claimed get lanes of their own.

#include <algorithm>
#include <memory>
#include <mutex>
#include <new>
#include <utility>

#include <galpi/core/task.hpp>
#include <galpi/job/cancellation.hpp>
#include <galpi/job/detail/lane.hpp>

namespace galpi::detail {
namespace {

// On a serial dispatcher a steal starts this many children at once, and more while they all wait.
constexpr std::uint32_t least_started_together = 16;
constexpr std::uint32_t most_started_together = 1U << 16U;

}  // namespace

/// Takes one turn for a chain. It is a job so that closing, blocking waits and dumps all see it.
class StealJob final : public JobNode {
 public:
  explicit StealJob(Lane& root) noexcept
      : JobNode({.is_in_group = true}), root_(Ref<Lane>::share(&root)) {
    mark_started();
    set_step(Step::start_checked);
    attach(root.scope_, {}, root.launched_at());
  }

 private:
  Frame& make_body() override {
    Task<> task = take_turn();
    Slot<void> nothing;
    return release_frame(task, nothing);
  }

  Task<> take_turn() {
    while (should_wait()) co_await yield();
    steal();
  }

  Coroutine* on_body_end(Ending ending) noexcept override {
    if (ending == Ending::unwound) root_->scope_.lose_child(was_rejected());
    Coroutine* const stolen = stolen_;  // The scope waits for it, and so gives no caller.
    Coroutine* const caller = JobNode::on_body_end(ending);
    return stolen ? stolen : caller;
  }

  // A chain that has only given way needs no help, and a steal after each of its turns would make
  // the whole tree jobs. But its child may be waiting in a loop for a sibling, so the steals go on,
  // ever more slowly.
  bool should_wait() noexcept {
    if (!root_->has_given_way_.exchange(false, std::memory_order_relaxed)) return false;
    GroupScope& all = root_->scope_.outermost_;
    if (all.steals_put_off_.fetch_add(1, std::memory_order_relaxed) <
        all.stolen_lanes_.load(std::memory_order_relaxed)) {
      return true;
    }
    all.steals_put_off_.store(0, std::memory_order_relaxed);
    return false;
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

  void steal() {
    const bool is_serial = executor().is_serial();
    std::unique_ptr<Lane> thief;
    ChildRange loot;
    std::uint32_t together = least_started_together;

    std::unique_lock lock(root_->chain_lock_);
    Lane* victim = root_.get();
    while (loot.empty() && (victim = first_with_unclaimed(victim))) {
      thief = std::make_unique<Lane>(victim->scope_, nullptr);
      loot = take_from(*victim, is_serial);
    }
    Lane* const lane = loot.empty() ? nullptr : thief.release();
    if (lane) {
      lane->enter_as_stolen();
      if (loot.first == victim->second_child_) {
        together = std::clamp(victim->started_together_ * 4, together, most_started_together);
      }
    }
    root_->has_steal_job_.store(false);
    const bool has_more = first_with_unclaimed(root_.get()) != nullptr;
    lock.unlock();

    if (lane) lane->spread(loot, is_serial ? together : 0);
    stolen_ = lane;
    if (has_more) root_->queue_steal_job();
  }

  Ref<Lane> root_;
  Lane* stolen_ = nullptr;
};

void Lane::queue_steal_job() noexcept try {
  if (has_steal_job_.exchange(true)) return;
  (new StealJob(*this))->dispatch(DispatchReason::started);
} catch (const std::bad_alloc&) {
  scope_.fail({std::current_exception(), {}});
}

void Lane::enter_as_stolen() noexcept {
  is_stolen_ = true;
  scope_.outermost_.stolen_lanes_.fetch_add(1, std::memory_order_relaxed);
  attach(scope_, {}, scope_.launched_at());
  is_confined_ = is_confined_to_thread() && !is_cleanup();
}

void Lane::assign(ChildRange children) noexcept {
  set_step(Step::start_checked);
  index_ = children.first;
  second_child_ = children.first + 1;
  end_at_start_ = children.end;
}

// Gives up to `most_alone` of `children` a lane each, beginning with this, and one lane the rest.
// It dispatches the others, and leaves this one to the caller.
void Lane::spread(ChildRange children, std::uint32_t most_alone) noexcept {
  const auto start = [this](Lane& lane, ChildRange own) {
    lane.assign(own);
    if (&lane != this) lane.dispatch(DispatchReason::started);
  };
  Lane* lane = this;
  try {
    for (std::uint32_t alone = 0; alone < most_alone && children.first + 1 < children.end;
         ++alone, ++children.first) {
      Lane& next = *new Lane(scope_, nullptr);
      next.enter_as_stolen();
      start(*std::exchange(lane, &next), {children.first, children.first + 1});
    }
  } catch (const std::bad_alloc&) {
    // The last lane takes more.
  }
  lane->started_together_ = most_alone;
  start(*lane, children);
}

}  // namespace galpi::detail
