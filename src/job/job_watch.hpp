#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <vector>

#include <galpi/core/dispatcher.hpp>
#include <galpi/core/duration.hpp>
#include <galpi/core/timers.hpp>
#include <galpi/job/detail/job_node.hpp>

namespace galpi::detail {

/// How other threads reach one that is blocked on a job. It outlives the wait, and is then deaf.
///
/// Its owners: the wait, each job that it watches, the awaited job until that has completed, and
/// the thread's loop while it is queued there.
class JobWatch final : public Pooled, private JobListener, private Runnable, private Timer {
 public:
  /// What a thread that waits by running its loop does when there is news.
  class Reader {
   public:
    virtual void read_news() noexcept = 0;

   protected:
    ~Reader() = default;
  };

  struct News {
    std::vector<Ref<JobNode>> dispatched;
    std::vector<Ref<JobNode>> also_awaited;
  };

  void retain() noexcept { owners_.add(); }
  void release() noexcept {
    if (owners_.drop()) delete this;
  }

  // From any thread. What finds no memory is dropped, and is found by the wait's next survey.
  void tell_dispatched(JobNode& job) noexcept { tell(news_.dispatched, job); }
  void tell_also_awaited(JobNode& job) noexcept { tell(news_.also_awaited, job); }
  [[nodiscard]] bool is_closed() noexcept;

  // The rest is for the blocked thread.
  void open(JobNode& awaited) noexcept;
  void close(JobNode& awaited) noexcept;

  [[nodiscard]] bool has_completed() noexcept;
  /// Completion counts too.
  [[nodiscard]] bool has_news() noexcept;
  [[nodiscard]] News take_news() noexcept;
  void sleep_until(Instant time) noexcept;

  /// From now on news comes as a piece of work on `loop`.
  void report_on(Dispatcher loop, Reader& reader) noexcept;
  /// After that: has the reader called at `time`, with or without news.
  void remind_at(Instant time) noexcept;

 private:
  void tell(std::vector<Ref<JobNode>>& list, JobNode& job) noexcept;
  [[nodiscard]] bool has_any_news() const noexcept;
  void wake() noexcept;

  void on_job_event(HeldLock& lock) noexcept override;
  void run() noexcept override;
  void fire(HeldLock& lock, bool closed) noexcept override;

  RefCount owners_;
  Reader* reader_ = nullptr;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable changed_;
  News news_;
  std::optional<Dispatcher> loop_;
  bool is_queued_ = false;
  bool has_completed_ = false;
  bool is_closed_ = false;
};

}  // namespace galpi::detail
