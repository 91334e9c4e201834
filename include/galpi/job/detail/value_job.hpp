#pragma once

#include <atomic>
#include <type_traits>

#include <galpi/job/detail/job_node.hpp>
#include <galpi/support/slot.hpp>

namespace galpi::detail {

[[noreturn]] void throw_value_taken();

/// Throws the error of a job that did not succeed, or calls throw_abandoned().
[[noreturn]] void throw_failure_of(JobNode& job);

/// A job with room for its result.
///
/// A value with a destructor has its own count of readers: the job, until just before it completes,
/// and each Deferred. So it is gone when they are, and never outlives the scope on another thread.
template <class T>
class ValueJob : public JobNode {
 public:
  void add_reader() noexcept {
    if constexpr (!Slot<T>::is_trivial) readers_.add();
  }
  void drop_reader() noexcept {
    if constexpr (!Slot<T>::is_trivial) {
      if (readers_.drop() && has_value()) discard_value();
    }
  }

  /// Only once the job is completed.
  decltype(auto) value() {
    if (is_cancelling()) throw_failure_of(*this);
    if constexpr (is_object) {
      if (gone_.load(std::memory_order_relaxed)) throw_value_taken();
    }
    return value_.get();
  }

  /// Only once the job is completed.
  T take_value() {
    if (is_cancelling()) throw_failure_of(*this);
    if constexpr (is_object) {
      if (gone_.exchange(true, std::memory_order_relaxed)) throw_value_taken();
    }
    return value_.take();
  }

  [[nodiscard]] Slot<T>& slot() noexcept { return value_; }

 protected:
  explicit ValueJob(JobTraits traits) noexcept : JobNode(traits) {
    if constexpr (!Slot<T>::is_trivial) {
      has_cleanup = true;
      if (is_deferred || is_scope) readers_.reset(2);
    }
  }

  void clean_up() noexcept override {
    if constexpr (!Slot<T>::is_trivial) {
      if (is_cancelling() && has_value()) discard_value();
      drop_reader();
    }
  }

 private:
  static constexpr bool is_object = std::is_object_v<T>;

  template <int Which>
  struct Unused {};

  void discard_value() noexcept {
    if (!gone_.exchange(true, std::memory_order_relaxed)) value_.clear();
  }

  [[no_unique_address]] Slot<T> value_;
  [[no_unique_address]] std::conditional_t<Slot<T>::is_trivial, Unused<0>, RefCount> readers_;
  [[no_unique_address]] std::conditional_t<is_object, std::atomic<bool>, Unused<1>> gone_{};
};

}  // namespace galpi::detail
