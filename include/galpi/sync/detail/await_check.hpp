#pragma once

#include <source_location>

#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// A member of an operation, which reports it if it is destroyed without having been awaited.
/// `auto guard = mutex.lock();` runs on without the lock. warn_unused finds that under -Wall, and
/// this otherwise.
class GALPI_API AwaitCheck {
 public:
  explicit AwaitCheck(std::source_location where) noexcept : unused_since_(where) {}
  // Neither is watched afterwards, since a builder may be cancelled before it awaits its body.
  AwaitCheck(AwaitCheck&& other) noexcept { other.mark_used(); }
  ~AwaitCheck() {
    if (unused_since_.line() != 0) [[unlikely]] {
      report();
    }
  }

  void mark_used() noexcept { unused_since_ = {}; }

 private:
  void report() const noexcept;

  std::source_location unused_since_;
};

}  // namespace galpi::detail
