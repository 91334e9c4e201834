#pragma once

#include <mutex>
#include <vector>

#include <galpi/job/job.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

/// For an executor that is closing: the non_cancellable() scopes that its rejected coroutines are
/// in, or enter as they unwind. Rejection does not cancel those, and the closer should see them
/// out.
///
/// Threading: every member is callable from any thread.
class GALPI_API Cleanups {
 public:
  /// While it lives, the cleanups that the calling thread meets are added.
  class Collecting {
   public:
    explicit Collecting(Cleanups& cleanups) noexcept;
    Collecting(const Collecting&) = delete;
    Collecting& operator=(const Collecting&) = delete;
    ~Collecting();

   private:
    Cleanups* outer_;
  };

  /// A job that finds no memory here still runs, but is not waited for.
  void add(Job job) noexcept;

  /// Adds those that are under way on executors that keep time by `clock`. It visits every job.
  void add_begun(const TimerQueue& clock) noexcept;

  /// Blocks until those that were added have completed, but for any that the caller is inside.
  /// Returns false if there were none.
  bool join_blocking() noexcept;

 private:
  std::mutex mutex_;
  std::vector<Job> jobs_;
};

}  // namespace galpi
