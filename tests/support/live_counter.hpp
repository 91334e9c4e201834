#pragma once

#include <atomic>

namespace galpi::testing_support {

/// Counts the Tracked objects that are alive, moved-from ones included. Any thread may use it.
class LiveCounter {
 public:
  [[nodiscard]] long live() const noexcept { return live_.load(); }

 private:
  friend class Tracked;

  std::atomic<long> live_{0};
};

/// A move-only value that a LiveCounter counts, to show that it is destroyed exactly once.
class Tracked {
 public:
  explicit Tracked(LiveCounter& counter, int value = 0) noexcept
      : counter_(&counter), value_(value) {
    ++counter_->live_;
  }
  Tracked(Tracked&& other) noexcept : Tracked(*other.counter_, other.value_) {}
  Tracked& operator=(Tracked&& other) noexcept {
    value_ = other.value_;
    return *this;
  }
  ~Tracked() { --counter_->live_; }

  [[nodiscard]] int value() const noexcept { return value_; }

 private:
  LiveCounter* counter_;
  int value_;
};

}  // namespace galpi::testing_support
