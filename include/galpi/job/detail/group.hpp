#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <galpi/core/operation.hpp>
#include <galpi/job/detail/job_node.hpp>
#include <galpi/platform/compiler.hpp>

// A group is the children of one when_all or parallel loop. lane.hpp says how they run.

namespace galpi::detail {

class Lane;
class TurnQueue;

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

/// The children of a group, or of a part of it.
class GALPI_API ChildGroup {
 public:
  /// Makes the child's frame, which then belongs to `lane`.
  virtual Frame& start_child(Lane& lane, std::uint32_t index) = 0;
  /// It has ended, and so has all that it launched. Also called if start_child() threw.
  virtual void end_child(std::uint32_t index, bool has_value) = 0;
  /// Its lane has ended.
  virtual void release() noexcept {}

 protected:
  ~ChildGroup() = default;
};

/// The operation that awaits a group, and has its first part.
class GALPI_API GroupCall : public ChildGroup {
 public:
  /// Claims go a little past the end, and must not overflow.
  static constexpr std::uint32_t most_children = 1U << 31U;

  /// What another lane uses for the children from `first` on. Called from any thread.
  virtual ChildGroup& part_from(std::uint32_t /*first*/) { return *this; }
  /// They will never begin, and a sibling's cleanup may be waiting for what they own.
  virtual void drop_children(ChildRange /*children*/) noexcept {}
  [[nodiscard]] virtual bool is_loop() const noexcept { return false; }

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
  ~GroupScope() override;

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
  void lose_child(bool was_rejected, std::string_view reason) noexcept;

  std::atomic<GroupCall*> call_{nullptr};  // Null while it is idle.
  std::atomic<bool> holds_caller_{false};  // It is cleared under the caller's lock.
  Coroutine& caller_;

  GroupScope& outermost_;
  std::atomic<TurnQueue*> turn_queue_{nullptr};  // The outermost has a share, once there is one.
};

}  // namespace galpi::detail
