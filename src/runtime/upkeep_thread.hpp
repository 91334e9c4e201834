#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include <galpi/core/thread_host.hpp>

namespace galpi::detail {

/// A task that is repeated on a thread of its own, which ends when there is nothing to do.
///
/// Threading: every member is callable from any thread but that one.
class UpkeepThread : public ThreadOwner {
 public:
  /// Has step() called within a period. If no thread can be started, the next request tries again.
  void request() noexcept {
    if (!is_requested_.load() && !is_requested_.exchange(true)) start();
  }

  /// Joins the thread for good.
  void disable() noexcept;

  bool join_threads() noexcept override;
  bool forget_threads() noexcept override;

 protected:
  UpkeepThread(const char* name, std::chrono::milliseconds period) noexcept
      : name_(name), period_(period) {}
  ~UpkeepThread() = default;

 private:
  /// Returns true to be called again without a request.
  virtual bool step() noexcept = 0;

  void start() noexcept;
  void run() noexcept;

  const char* const name_;
  const std::chrono::milliseconds period_;
  std::atomic<bool> is_requested_{false};

  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_running_ = false;
  bool is_disabled_ = false;
  std::thread thread_;  // One that finds another here, or none, ends.
};

}  // namespace galpi::detail
