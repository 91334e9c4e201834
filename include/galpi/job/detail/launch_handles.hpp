#pragma once

#include <atomic>
#include <cstdint>

namespace galpi::detail {

/// Counts the handle that launch() gave and its copies, but not those that a job or the library
/// gets in other ways. One byte is all that a job has room for; at 255 the count sticks.
class LaunchHandles {
 public:
  [[nodiscard]] bool has_launch_handle() const noexcept { return load() != 0; }

  void add_first_launch_handle() noexcept { count_.store(1, std::memory_order_relaxed); }
  void add_launch_handle() noexcept { change(load(), 1); }
  void drop_launch_handle() noexcept {
    const std::uint8_t seen = load();
    if (seen == 1) return count_.store(0, std::memory_order_relaxed);
    change(seen, -1);
  }
  /// If there is one now, there is from now on.
  void keep_launch_handle() noexcept {
    if (has_launch_handle()) count_.store(UINT8_MAX, std::memory_order_relaxed);
  }

 private:
  [[nodiscard]] std::uint8_t load() const noexcept {
    return count_.load(std::memory_order_relaxed);
  }
  void change(std::uint8_t seen, int by) noexcept {
    while (seen != UINT8_MAX &&
           !count_.compare_exchange_weak(seen, static_cast<std::uint8_t>(seen + by),
                                         std::memory_order_relaxed)) {
    }
  }

  std::atomic<std::uint8_t> count_{0};
};

}  // namespace galpi::detail
