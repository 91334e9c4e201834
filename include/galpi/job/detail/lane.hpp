#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <source_location>

#include <galpi/job/detail/group.hpp>
#include <galpi/platform/compiler.hpp>

// How when_all and the parallel loops run their children with no job for each.
//
// A *group* is the children of one such call, numbered from 0. A *lane* is a job that runs a run of
// them one after another, each as its body. It is a child of the group's scope, so a child that
// waits, fails or is cancelled is an ordinary job already.
//
// A group that a lane's child awaits has the *inner* lane, and so on down a *chain*. When such a
// group ends with nothing stolen, its scope and lane stay in the tree, *idle*, for the next. So a
// recursion makes two jobs for each level, and none for each call.
//
//   caller -> scope -> lane (the chain's root) -> scope -> lane -> idle scope -> idle lane
//                   -> steal job                        -> stolen lane (the root of another chain)
//
// While any lane of a chain has children that it has not claimed, a *steal job* is queued on the
// dispatcher. Its turn comes when the chain has suspended or another thread is free. It then moves
// some of the outermost such children to a new lane. tests/models/lane_steal.pml checks that.

namespace galpi::detail {

// unclaimed_ is the children that nobody has begun.
//
//   who        change                then
//   the lane   sets it               looks at the root's has_steal_job_, and queues one if need be
//   the lane   raises `first`        runs those children, if they lay before `end`
//   a thief    lowers `end`          puts a new lane under the scope, before it drops chain_lock_
//   the lane   lowers `first`        gives back the rest of a batch, and looks as in the first row
//   the lane   empties it            takes chain_lock_, and so waits for that, before it ends
//
// A steal job clears has_steal_job_ and then looks at every lane. That and the first row are
// sequentially consistent, so one of the two sees the other.
class GALPI_API Lane : public JobNode {
 public:
  /// The children that are plain calls are claimed in batches, whose size follows their time.
  struct Batch : ChildRange {
    std::uint32_t size = 1;  // As it was claimed, perhaps past the end.
    std::uint32_t claimed_from = 0;
    std::chrono::steady_clock::time_point began = {};
  };

  /// A null `outer` makes it the root of a chain.
  Lane(GroupScope& scope, Lane* outer) noexcept;

  [[nodiscard]] Presence presence() const noexcept override;

  /// For a child that goes on with the next ones itself. The batch is empty if none is left.
  void claim_batch(Batch& batch) noexcept;
  /// Within a batch: it is cancelled, or a thief has come and found nothing more to take.
  [[nodiscard]] bool should_end_batch() const noexcept {
    return is_cancelling() || !root_.has_steal_job_.load(std::memory_order_relaxed);
  }
  /// Leaves the children from `batch.first` on unclaimed again.
  void give_back(Batch& batch) noexcept;

 private:
  friend GroupCall;
  friend class DirectRun;
  friend class StealJob;
  friend TurnQueue;

  // A thief walks down a chain, so a deeper recursion begins another.
  static constexpr std::uint16_t longest_chain = 64;

  /// Takes child 0, and leaves the others to be claimed.
  GALPI_ALWAYS_INLINE void open(GroupCall& call, std::uint32_t count,
                                std::source_location where) noexcept {
    GroupScope& scope = scope_;
    scope.set_launched_at(where);
    scope.call_.store(&call, std::memory_order_relaxed);
    set_launched_at(where);
    if (count > 1) publish({1, count});
  }

  GALPI_ALWAYS_INLINE void publish(ChildRange children) noexcept {
    if (is_confined_) {
      unclaimed_.store(children.pack(), std::memory_order_relaxed);
    } else {
      unclaimed_.store(children.pack());
    }
    if (!root_.has_steal_job_.load()) [[unlikely]] {
      root_.queue_steal_job();
    }
  }

  /// Gives what was unclaimed before.
  GALPI_ALWAYS_INLINE ChildRange claim(std::uint32_t count = 1) noexcept {
    if (!is_confined_) return ChildRange::unpack(unclaimed_.fetch_add(count));
    const std::uint64_t before = unclaimed_.load(std::memory_order_relaxed);
    unclaimed_.store(before + count, std::memory_order_relaxed);
    return ChildRange::unpack(before);
  }

  /// Its child has been no more than a call so far, so the next may follow in the same job.
  [[nodiscard]] bool is_reusable() const noexcept {
    return !has_flag(cancelling | has_launched | is_exposed);
  }

  /// How far the child that it has claimed last has come.
  enum class Stage : std::uint8_t { not_begun, begun, ended };

  /// Leaves the rest of the group to the resume loop.
  GALPI_COLD void suspend_caller(std::uint32_t index, std::uint32_t count, Stage stage) noexcept;
  /// In a handler.
  GALPI_COLD void fail_child(std::uint32_t index, std::uint32_t count, Stage stage) noexcept;

  // Virtual, in a class that is not final, so that every job of a chain has the code of one copy of
  // galpi. A plug-in that has used the chain may be unloaded while it has idle jobs.
  virtual void queue_steal_job() noexcept;
  [[nodiscard]] virtual Lane& make_inner(std::source_location where);

  [[nodiscard]] static Lane& make_with_scope(Coroutine& caller, Lane* outer,
                                             std::source_location where);
  /// Enters the tree as the root of a chain, with those children.
  void enter_with(ChildRange children, bool starts_at_once) noexcept;
  void note_if_confined() noexcept;
  void assign(ChildRange children) noexcept;
  void spread_for_explore(std::uint32_t count) noexcept;

  Frame& make_body() override;
  Coroutine* on_body_end(Ending ending) noexcept override;
  void clean_up() noexcept override;
  [[nodiscard]] bool queue_among_lanes(JobNode& giver) noexcept override;

  [[nodiscard]] Ending end_child() noexcept;
  [[nodiscard]] Coroutine* go_on() noexcept;
  [[nodiscard]] bool go_idle() noexcept;
  [[nodiscard]] ChildRange leave_chain() noexcept;
  [[nodiscard]] bool pass_on(ChildRange children) noexcept;

  std::atomic<std::uint64_t> unclaimed_{0};
  GroupScope& scope_;
  Lane& root_;
  Lane* const outer_;
  Lane* inner_ = nullptr;  // It changes under the root's chain_lock_.
  const std::uint16_t chain_depth_;
  bool is_confined_ = false;  // One thread alone runs it and its thieves.

  // While the resume loop has it.
  ChildGroup* part_ = nullptr;  // Null until a lane that was assigned its children begins.
  std::uint32_t index_ = 0;
  std::uint32_t end_at_start_ = 0;
  Stage stage_ = Stage::not_begun;

  // Those of a root.
  SpinLock chain_lock_;
  std::atomic<bool> has_steal_job_{false};
  bool starts_at_once_ = false;                   // No steal of its own children is put off.
  std::atomic<std::uint32_t> turns_in_queue_{0};  // Waiting in the TurnQueue, or run by it.
  // That queue's turns_run() when the chain first gave way since a steal, plus one; else 0.
  std::atomic<std::uint64_t> gave_way_at_{0};
};

}  // namespace galpi::detail
