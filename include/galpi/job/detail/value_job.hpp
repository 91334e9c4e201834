#pragma once

#include <atomic>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <galpi/job/detail/job_node.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/support/slot.hpp>

namespace galpi::detail {

[[noreturn]] GALPI_API void throw_value_taken();

/// Throws the error of a job that did not succeed, or calls throw_abandoned().
[[noreturn]] GALPI_API void throw_failure_of(JobNode& job);

/// A job with room for its result.
///
/// A value with a destructor has its own count of readers: the job, until just before it completes,
/// and each Deferred. So it is gone when they are, and never outlives the scope on another thread.
/// So has the value of a returnable body, which goes back if none of them has read it.
template <class T>
class ValueJob : public JobNode {
  static constexpr bool is_object = std::is_object_v<T>;

  template <int Which>
  struct Unused {};

 public:
  using Object = std::conditional_t<is_object, std::remove_const_t<T>, Unused<0>>;

  [[nodiscard]] bool counts_readers() const noexcept {
    if constexpr (is_object) {
      return !Slot<T>::is_trivial || is_returnable_;
    } else {
      return false;
    }
  }
  void add_reader() noexcept {
    if constexpr (is_object) {
      if (counts_readers()) readers_.add();
    }
  }
  void drop_reader() noexcept {
    if constexpr (is_object) {
      if (counts_readers()) drop_counted_reader();
    }
  }

  void add_handle_as_reader() noexcept final { add_reader(); }
  void drop_handle_as_reader() noexcept final { drop_reader(); }

  /// Only once the job is completed.
  decltype(auto) value() {
    if (is_cancelling()) throw_failure_of(*this);
    if constexpr (is_object) {
      if (fate_.load(std::memory_order_relaxed) == Fate::gone) throw_value_taken();
      if (is_returnable_) fate_.store(Fate::read, std::memory_order_relaxed);
    }
    return value_.get();
  }

  /// Only once the job is completed.
  T take_value() {
    if (!ends_with_value()) throw_failure_of(*this);
    if constexpr (is_object) {
      if (fate_.exchange(Fate::gone, std::memory_order_relaxed) == Fate::gone) throw_value_taken();
    }
    return value_.take();
  }

  /// Only once the job is sealed.
  [[nodiscard]] bool ends_with_value() const noexcept {
    return !is_cancelling() || has_outrun_deadline();
  }

  /// For a reader that has taken the value. Does nothing unless the body is returnable.
  virtual void give_back(Object&& /*value*/) noexcept {}

  [[nodiscard]] Slot<T>& slot() noexcept { return value_; }

 protected:
  explicit ValueJob(JobTraits traits) noexcept : JobNode(traits) {
    if constexpr (!Slot<T>::is_trivial) count_readers();
  }

  /// For the constructor of a job that overrides give_back() and release_body().
  void make_returnable() noexcept {
    is_returnable_ = true;
    count_readers();
  }
  /// The value can no longer come back.
  virtual void release_body() noexcept {}

  void clean_up() noexcept override {
    if constexpr (is_object) {
      if (counts_readers() && !ends_with_value()) discard_value();
      drop_reader();
    }
  }

 private:
  enum class Fate : std::uint8_t { unread, read, gone };

  void count_readers() noexcept {
    has_cleanup = true;
    if (is_deferred || is_scope) readers_.reset(2);
  }

  // Out of line, since most values of a trivial type never come here.
  GALPI_NOINLINE void drop_counted_reader() noexcept {
    if (readers_.drop()) discard_value();
  }

  void discard_value() noexcept {
    const Fate fate = fate_.exchange(Fate::gone, std::memory_order_relaxed);
    if (has_value() && fate != Fate::gone) {
      // A launch that succeeds was asked to discard its value.
      if (is_returnable_ && fate == Fate::unread && (is_deferred || is_scope || is_cancelling())) {
        give_back(std::move(const_cast<Object&>(value_.get())));
      }
      value_.clear();
    }
    if (is_returnable_) release_body();
  }

  [[no_unique_address]] Slot<T> value_;
  [[no_unique_address]] std::conditional_t<is_object, RefCount, Unused<1>> readers_;
  [[no_unique_address]] std::conditional_t<is_object, std::atomic<Fate>, Unused<2>> fate_{};
  [[no_unique_address]] std::conditional_t<is_object, bool, Unused<3>> is_returnable_{};
};

}  // namespace galpi::detail
