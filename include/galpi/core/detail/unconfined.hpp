#pragma once

#include <vector>

#include <galpi/core/executor.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// From begin() to its destruction, unconfined coroutines that this thread resumes are only
/// queued. That keeps users' code out of the middle of a change to the job tree.
class GALPI_API UnconfinedBatch {
 public:
  UnconfinedBatch() = default;
  UnconfinedBatch(const UnconfinedBatch&) = delete;
  UnconfinedBatch& operator=(const UnconfinedBatch&) = delete;
  ~UnconfinedBatch() {
    if (outermost_) end();
  }

  void begin() noexcept;

 private:
  static void end() noexcept;

  bool outermost_ = false;
};

/// For a blocking call: sets aside the unconfined coroutines that are queued beneath it until it
/// returns, and lets new ones run at once.
class GALPI_API UnconfinedPause {
 public:
  UnconfinedPause() noexcept;
  UnconfinedPause(const UnconfinedPause&) = delete;
  UnconfinedPause& operator=(const UnconfinedPause&) = delete;
  ~UnconfinedPause();

  /// Those that are resumed between these two calls are set aside as well.
  static void begin_holding() noexcept;
  void end_holding() noexcept;

  /// Runs those that this pause has set aside. The thread must not be queueing.
  void run_set_aside() noexcept;

  /// Whether this pause has set any aside, or one beneath it on the thread has.
  [[nodiscard]] bool holds_any() const noexcept { return outer_holds_any_ || !set_aside_.empty(); }

  /// Those that holds_any() speaks of.
  [[nodiscard]] std::vector<const Runnable*> held();

  /// Runs those among them that are in `sorted`. The thread must not be queueing.
  void run_held(const std::vector<const Runnable*>& sorted) noexcept;

 private:
  RunQueue set_aside_;
  UnconfinedPause* outer_;
  bool outer_holds_any_;
  bool was_queueing_;
};

}  // namespace galpi::detail
