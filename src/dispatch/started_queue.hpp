#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include <galpi/core/executor.hpp>
#include <galpi/support/intrusive_list.hpp>

namespace galpi::detail {

/// One worker's new coroutines. The worker's lock guards it; size() may be read without.
///
/// Newest first keeps a tree of jobs small, but buries whatever is older. So each tree has a
/// *family* of its own: a coroutine that came from a family launches into that family, and any
/// other opens a new one. During a time slice the order is newest first. Each slice begins with the
/// next family in turn, and with the oldest coroutine in it.
///
/// Going back to older work opens one more path of a tree. That costs memory, so a Brake makes it
/// rarer where it has made the queue grow.
class StartedQueue {
 public:
  StartedQueue() = default;
  StartedQueue(const StartedQueue&) = delete;
  StartedQueue& operator=(const StartedQueue&) = delete;
  ~StartedQueue() { shrink(0); }

  /// Returns false if there is no memory for it.
  [[nodiscard]] bool push(Runnable& runnable) noexcept {
    if ((!target_ || target_->is_full()) && !make_room()) [[unlikely]] {
      return false;
    }
    target_->at(target_->end++) = &runnable;
    size_.store(size() + 1, std::memory_order_relaxed);
    return true;
  }

  /// The queue must not be empty.
  [[nodiscard]] Runnable* pop() noexcept {
    if (is_slice_over_) [[unlikely]] {
      return begin_slice();
    }
    if (!current_) current_ = families_.back();
    target_ = current_;
    keeps_current_ = false;
    return take_newest(*current_);
  }

  /// The newest in the family of the coroutine that has just run, or null.
  [[nodiscard]] Runnable* pop_related() noexcept {
    return target_ ? take_newest(*target_) : nullptr;
  }

  /// The next coroutine to run is from no family.
  void leave_family() noexcept { target_ = nullptr; }
  /// A long turn makes its slice several times the usual `length`, which is 1.
  void end_slice(std::int32_t length) noexcept;

  /// Takes the older half, rounded up, of the family that is next in turn, but no more than `most`.
  void steal(RunQueue& loot, std::size_t most) noexcept;

  /// Frees the unused families that have room for more than `capacity`.
  void shrink(std::uint32_t capacity) noexcept;

  [[nodiscard]] std::uint32_t size() const noexcept {
    return size_.load(std::memory_order_relaxed);
  }
  [[nodiscard]] std::uint32_t family_count() const noexcept { return family_count_; }

 private:
  /// Is asked once in a slice. It allows a step back at once if `size` has not grown since the last
  /// one, and otherwise after so long that `size` grows only with the square root of the time.
  class Brake {
   public:
    [[nodiscard]] bool allows(std::uint32_t size) noexcept;

   private:
    std::uint32_t size_then_ = UINT32_MAX;
    std::uint32_t slices_since_ = 0;
  };

  struct Family : ListLink<Family> {
    [[nodiscard]] std::uint32_t size() const noexcept { return end - begin; }
    [[nodiscard]] bool is_full() const noexcept { return size() == capacity; }
    Runnable*& at(std::uint32_t index) const noexcept { return ring[index & (capacity - 1)]; }
    [[nodiscard]] bool grow() noexcept;

    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    std::uint32_t capacity = 0;  // A power of two.
    std::int32_t credit = 1;     // In slices of the usual length.
    Brake brake;
    std::unique_ptr<Runnable*[]> ring;
  };

  Runnable* take_newest(Family& family) noexcept { return take(family, --family.end); }
  Runnable* take_oldest(Family& family) noexcept { return take(family, family.begin++); }
  Runnable* take(Family& family, std::uint32_t index) noexcept {
    Runnable* const runnable = family.at(index);
    size_.store(size() - 1, std::memory_order_relaxed);
    if (family.size() == 0) close(family);
    return runnable;
  }

  [[nodiscard]] bool make_room() noexcept;
  void close(Family& family) noexcept;
  Runnable* begin_slice() noexcept;
  Family& next_in_turn() noexcept;

  std::atomic<std::uint32_t> size_{0};
  bool is_slice_over_ = false;
  bool keeps_current_ = false;  // A new family waits for the child of a slice's first coroutine.
  Family* target_ = nullptr;    // Where the running coroutine launches.
  Family* current_ = nullptr;   // What this slice serves; if null, the last of families_.
  IntrusiveList<Family> families_;  // None is empty. The first is next in turn.
  IntrusiveList<Family> unused_;
  std::uint32_t family_count_ = 0;
  std::uint32_t unused_count_ = 0;
  std::int32_t quantum_ = 1;  // The least credit that a family gets in a round.
  Brake brake_;
};

}  // namespace galpi::detail
