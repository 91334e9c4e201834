#pragma once

namespace galpi::detail {

/// From begin() to its destruction, unconfined coroutines that this thread resumes are only
/// queued. That keeps users' code out of the middle of a change to the job tree.
class UnconfinedBatch {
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

/// For a blocking call: runs the unconfined coroutines that are queued beneath it, and lets new
/// ones run at once, since it may be waiting for them.
class UnconfinedRelease {
 public:
  UnconfinedRelease() noexcept;
  UnconfinedRelease(const UnconfinedRelease&) = delete;
  UnconfinedRelease& operator=(const UnconfinedRelease&) = delete;
  ~UnconfinedRelease();

 private:
  bool was_queueing_;
};

}  // namespace galpi::detail
