#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <galpi/flow/detail/hot_waiter.hpp>
#include <galpi/flow/detail/sink.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/spin_lock.hpp>
#include <galpi/support/intrusive_list.hpp>

namespace galpi::detail {

/// Those who collect a hot flow: how many they are, and in which order they are woken.
///
/// Threading: every member is callable from any thread.
class GALPI_API Subscribers {
 public:
  /// Gives the rank of the new subscriber's waits.
  [[nodiscard]] std::size_t arrive();
  void leave(std::size_t rank) noexcept;

  [[nodiscard]] std::size_t count() const noexcept;

  /// Pushes the count, and then every later one, however briefly it holds. First it awaits
  /// `greeting`, unless that is empty.
  Task<> feed_counts(AnySink<std::size_t>& sink, Task<> greeting);

 private:
  class Watch;

  [[nodiscard]] std::size_t take_slot();
  void report_count(WakeList& woken) noexcept;

  mutable SpinLock lock_;
  std::size_t count_ = 0;
  // Ranks are slots, which are given out in turn and doubled when they run out, as Kotlin's are.
  std::size_t slots_ = 0;
  std::size_t next_slot_ = 0;
  std::vector<std::uint64_t> taken_slots_;  // A bit for each.
  IntrusiveList<Watch> watches_;
};

/// Counts among `subscribers` for as long as it lives.
class Subscription {
 public:
  explicit Subscription(Subscribers& subscribers)
      : subscribers_(subscribers), rank_(subscribers.arrive()) {}
  Subscription(const Subscription&) = delete;
  Subscription& operator=(const Subscription&) = delete;
  ~Subscription() { subscribers_.leave(rank_); }

  [[nodiscard]] std::size_t rank() const noexcept { return rank_; }

 private:
  Subscribers& subscribers_;
  std::size_t rank_;
};

}  // namespace galpi::detail
