#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <source_location>
#include <utility>

#include <galpi/job/detail/job_node.hpp>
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

class Lane;

/// The children of a group, or of a part of it.
class GALPI_API ChildGroup {
 public:
  /// Makes the child's frame, which then belongs to `lane`.
  virtual Frame& start_child(Lane& lane, std::uint32_t index) = 0;
  /// It has ended, and so has all that it launched. Also called if start_child() threw.
  virtual void end_child(std::uint32_t index, bool has_value) = 0;
  /// What another lane uses for the children from `first` on. Called from any thread.
  virtual ChildGroup& part_from(std::uint32_t /*first*/) { return *this; }

 protected:
  ~ChildGroup() = default;
};

/// The operation that awaits a group, and has its first part.
class GALPI_API GroupCall : public ChildGroup {
 public:
  /// Claims go a little past the end, and must not overflow.
  static constexpr std::uint32_t most_children = 1U << 31U;

 protected:
  GroupCall() = default;
  GroupCall(GroupCall&& /*not_awaited*/) noexcept {}
  ~GroupCall() = default;

  // Each is all of suspend(). `Self` is the final class, so that the first lane's calls are direct.
  template <class Self>
  GALPI_ALWAYS_INLINE inline static bool run(Self& self, Caller caller, std::uint32_t count);
  /// Has code for each child, which spares it a search for the one with that number.
  template <class Self, std::size_t... Index>
  GALPI_ALWAYS_INLINE inline static bool run(Self& self, Caller caller,
                                             std::index_sequence<Index...> /*indexes*/);

  /// Throws: Misuse if `count` is too large.
  [[nodiscard]] static std::uint32_t checked_count(std::uint64_t count) {
    if (count > most_children) [[unlikely]] {
      throw_too_many(count);
    }
    return static_cast<std::uint32_t>(count);
  }

  void throw_if_failed() const {
    if (failed_scope_) [[unlikely]] {
      throw_failure();
    }
  }

 private:
  friend class GroupScope;

  /// The lane in which the children can run on the native stack, or null.
  [[nodiscard]] GALPI_ALWAYS_INLINE inline Lane* begin(Frame& frame);
  [[nodiscard]] bool run_in_loop(Frame& frame, std::uint32_t count);
  [[noreturn]] void throw_failure() const;
  [[noreturn]] static void throw_too_many(std::uint64_t count);
  [[noreturn]] static void throw_awaited_twice();

  Ref<JobNode> failed_scope_;
  bool is_spent_ = false;
};

/// The scope of a group. It has no body, and ends with its lanes.
class GALPI_API GroupScope final : public JobNode {
 public:
  GroupScope(Coroutine& caller, GroupScope* outer) noexcept;

  [[nodiscard]] Presence presence() const noexcept override;

 private:
  friend GroupCall;
  friend Lane;
  friend class DirectRun;
  friend class StealJob;

  Frame& make_body() override;
  [[nodiscard]] const Coroutine* scope_caller() const noexcept override { return &caller_; }
  Coroutine* return_to_caller(bool as_body_ends) noexcept override;

  /// A child of this scope has ended as cancelled.
  void lose_child(bool was_rejected) noexcept;

  std::atomic<GroupCall*> call_{nullptr};  // Null while it is idle.
  std::atomic<bool> holds_caller_{false};  // It is cleared under the caller's lock.
  Coroutine& caller_;

  // The outermost scope counts for all the groups within it.
  GroupScope& outermost_;
  std::atomic<std::uint32_t> stolen_lanes_{0};
  std::atomic<std::uint32_t> steals_put_off_{0};
};

/// Children `first` to `end - 1`.
struct ChildRange {
  [[nodiscard]] static ChildRange unpack(std::uint64_t bits) noexcept {
    return {static_cast<std::uint32_t>(bits), static_cast<std::uint32_t>(bits >> 32U)};
  }
  [[nodiscard]] std::uint64_t pack() const noexcept { return (std::uint64_t{end} << 32U) | first; }
  [[nodiscard]] bool empty() const noexcept { return first >= end; }

  std::uint32_t first = 0;
  std::uint32_t end = 0;
};

// unclaimed_ is the children that nobody has begun.
//
//   who        change                then
//   the lane   sets it               looks at the root's has_steal_job_, and queues one if need be
//   the lane   raises `first`        runs those children, if they lay before `end`
//   a thief    lowers `end`          puts a new lane under the scope, before it drops chain_lock_
//   the lane   empties it            takes chain_lock_, and so waits for that, before it ends
//
// A steal job clears has_steal_job_ and then looks at every lane. That and the first row are
// sequentially consistent, so one of the two sees the other.
class GALPI_API Lane final : public JobNode {
 public:
  /// Sizes the batches of children that are plain calls.
  struct Pace {
    std::uint32_t size = 1;
    std::chrono::steady_clock::time_point began;
  };

  /// A null `outer` makes it the root of a chain.
  Lane(GroupScope& scope, Lane* outer) noexcept;

  [[nodiscard]] Presence presence() const noexcept override;

  /// For a child that goes on with the next ones itself. Empty if none is left.
  [[nodiscard]] ChildRange claim_batch(Pace& pace) noexcept;

 private:
  friend GroupCall;
  friend class DirectRun;
  friend class StealJob;

  // A thief walks down a chain, so a deeper recursion begins another.
  static constexpr std::uint16_t longest_chain = 256;

  /// Takes child 0, and leaves the others to be claimed.
  GALPI_ALWAYS_INLINE void open(GroupCall& call, std::uint32_t count,
                                std::source_location where) noexcept {
    scope_.set_launched_at(where);
    set_launched_at(where);
    scope_.call_.store(&call, std::memory_order_relaxed);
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
    return !has_flag(cancelling | has_launched | has_handle);
  }

  /// How far a child had come when it left the native stack.
  enum class Stage : std::uint8_t { not_begun, begun, ended };

  /// Leaves the rest of the group to the resume loop.
  GALPI_COLD void suspend_caller(std::uint32_t index, std::uint32_t count, Stage stage) noexcept;
  /// In a handler.
  GALPI_COLD void fail_child(std::uint32_t index, std::uint32_t count, Stage stage) noexcept;

  // Virtual, so that every job of a chain has the code of one copy of galpi, which stays loaded.
  virtual void queue_steal_job() noexcept;
  [[nodiscard]] virtual Lane& make_inner(std::source_location where);

  [[nodiscard]] static Lane& make_with_scope(Coroutine& caller, Lane* outer,
                                             std::source_location where);
  void enter_as_stolen() noexcept;
  void assign(ChildRange children) noexcept;
  void spread(ChildRange children, std::uint32_t most_alone) noexcept;

  Frame& make_body() override;
  Coroutine* on_body_end(Ending ending) noexcept override;
  void clean_up() noexcept override;
  void on_giving_way() noexcept override;

  [[nodiscard]] Ending end_child() noexcept;
  [[nodiscard]] Coroutine* go_on_with(std::uint32_t index) noexcept;
  [[nodiscard]] Coroutine* go_idle() noexcept;
  [[nodiscard]] ChildRange leave_chain() noexcept;
  void pass_on(ChildRange children) noexcept;

  std::atomic<std::uint64_t> unclaimed_{0};
  GroupScope& scope_;
  Lane& root_;
  Lane* const outer_;
  Lane* inner_ = nullptr;  // It changes under the root's chain_lock_.
  const std::uint16_t chain_depth_;
  bool is_confined_ = false;  // One thread alone runs it and its thieves.
  bool is_stolen_ = false;

  // While the resume loop has it.
  ChildGroup* part_ = nullptr;
  std::uint32_t index_ = 0;
  std::uint32_t end_at_start_ = 0;
  bool has_open_child_ = false;

  // Those of a root.
  SpinLock chain_lock_;
  std::atomic<bool> has_steal_job_{false};
  std::atomic<bool> has_given_way_{false};
  std::uint32_t second_child_ = 1;
  std::uint32_t started_together_ = 0;  // By the steal that made it.
};

}  // namespace galpi::detail
