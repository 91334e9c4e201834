// Waiting for a job from plain code, and naming the waits that could never end.

#include "blocking.hpp"

#include <condition_variable>
#include <mutex>
#include <new>
#include <string>
#include <vector>

#include <galpi/core/detail/activation.hpp>
#include <galpi/core/detail/unconfined.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/core/thread_loop.hpp>
#include <galpi/job/job.hpp>
#include <galpi/support/exit_gate.hpp>

namespace galpi {
namespace detail {
namespace {

// A blocked thread runs other coroutines, which may block in turn, and its stack is not endless.
constexpr int most_nested_waits = 1000;

[[noreturn]] void throw_thread_is_needed(const Executor& executor) {
  throw Misuse("deadlock: this thread blocks until a coroutine on dispatcher \"" + executor.name() +
               "\" has ended, and that dispatcher needs this thread. Suspend with co_await "
               "instead, for example on cancel_and_join()");
}

void refuse_deadlock(JobNode& awaited) try {
  std::vector<Ref<JobNode>> pending{Ref<JobNode>::share(&awaited)};
  while (!pending.empty()) {
    const Ref<JobNode> job = std::move(pending.back());
    pending.pop_back();
    if (Activation::is_running_here(*job)) {
      throw Misuse(
          "deadlock: this code blocks until a job has ended, but runs inside that job or one of "
          "its children. Let the owner outlive them: do not give a child the last reference to it");
    }
    const Context context = job->context_while_incomplete();
    const Executor* executor = context.executor();
    if (executor && !job->is_bodiless && !job->is_body_done() && executor->needs_calling_thread()) {
      throw_thread_is_needed(*executor);
    }
    for (auto& child : job->children(true)) pending.push_back(std::move(child));
  }
} catch (const std::bad_alloc&) {
  // A scope's destructor has to wait even so.
}

/// One blocking wait of this thread. They nest.
class Blocked {
 public:
  explicit Blocked(JobNode& job)
      : job_(job), outer_(innermost), depth_(outer_ ? outer_->depth_ + 1 : 1) {
    if (depth_ > most_nested_waits) {
      throw Misuse("more than " + std::to_string(most_nested_waits) +
                   " blocking calls are nested on one thread, which would overflow its stack. "
                   "Inside a coroutine, suspend with co_await instead");
    }
    innermost = this;
  }
  Blocked(const Blocked&) = delete;
  ~Blocked() { innermost = outer_; }

  static JobNode* innermost_job() noexcept { return innermost ? &innermost->job_ : nullptr; }

  static bool is_on(const JobNode& job) noexcept {
    for (const Blocked* wait = innermost; wait; wait = wait->outer_) {
      if (&wait->job_ == &job) return true;
    }
    return false;
  }

 private:
  static inline constinit thread_local const Blocked* innermost = nullptr;

  JobNode& job_;
  const Blocked* outer_;
  int depth_;
};

/// Waits by running the thread's loop. The job's end comes to it as one more piece of work.
class LoopWait final : private JobListener, private Runnable {
 public:
  explicit LoopWait(ThreadLoop& loop) : loop_(loop), dispatcher_(loop.dispatcher()) {}

  void wait_for(JobNode& job) {
    if (!job.add_listener(*this, JobEvent::completion)) return;
    try {
      loop_.run_until(done_);
    } catch (...) {
      if (!job.remove_listener(*this)) loop_.run_until(done_);
      throw;
    }
  }

 private:
  void on_job_event(HeldLock& lock) noexcept override {
    lock.release();
    const Dispatcher dispatcher = dispatcher_;
    dispatcher.executor().dispatch(*this, DispatchReason::resumed);
  }
  void run() noexcept override { done_ = true; }

  ThreadLoop& loop_;
  Dispatcher dispatcher_;
  bool done_ = false;
};

/// Waits by sleeping, on a thread that has no loop.
class SleepingWait final : private JobListener {
 public:
  void wait_for(JobNode& job) {
    if (!job.add_listener(*this, JobEvent::completion)) return;
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return done_; });
  }

 private:
  void on_job_event(HeldLock& job_lock) noexcept override {
    job_lock.release();
    const std::lock_guard lock(mutex_);
    done_ = true;
    changed_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  bool done_ = false;
};

}  // namespace

void refuse_if_blocked(const Executor& executor, const JobNode& job) {
  if (!Blocked::innermost_job() || !executor.needs_calling_thread()) return;
  for (const JobNode* ancestor = &job; ancestor; ancestor = ancestor->parent()) {
    if (Blocked::is_on(*ancestor)) throw_thread_is_needed(executor);
  }
}

JobNode* job_blocked_on() noexcept { return Blocked::innermost_job(); }

bool runs_elsewhere(JobNode& job) noexcept {
  const Context context = job.context_while_incomplete();
  if (!context.executor()) return false;
  ThreadLoop* const loop = ThreadLoop::current();
  return !loop || &context.executor()->timers() != &loop->dispatcher().executor().timers();
}

}  // namespace detail

void Job::join_blocking() const {
  const detail::Ref<detail::JobNode> job = share();
  if (job->is_completed()) return;
  const detail::UnconfinedRelease release;
  detail::refuse_deadlock(*job);
  const detail::Blocked blocked(*job);
  job->start();
  const detail::ExitHold keep_pools_running;
  if (ThreadLoop* loop = ThreadLoop::current()) {
    detail::LoopWait(*loop).wait_for(*job);
  } else {
    detail::SleepingWait().wait_for(*job);
  }
}

}  // namespace galpi
