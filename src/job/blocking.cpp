// Waiting for a job from plain code: when to sleep, to survey, to run the thread's loop, and to
// have a pool go on without this thread.

#include "blocking.hpp"

#include <algorithm>
#include <chrono>
#include <exception>
#include <new>
#include <string>

#include <galpi/core/detail/activation.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/core/thread_loop.hpp>
#include <galpi/job/job.hpp>

#include "awaited_work.hpp"
#include "core/runtime_link.hpp"
#include "core/thread_record.hpp"
#include "inline_scope.hpp"
#include "long_wait.hpp"

namespace galpi {
namespace detail {
namespace {

using namespace std::chrono_literals;
using Nanoseconds = std::chrono::nanoseconds;

// What a blocked thread runs may block in turn, and its stack is not endless.
constexpr int most_nested_waits = 1000;

// A wait that is shorter than this costs less than finding its pool another thread.
constexpr auto brief_wait = 200us;

// Surveys and polls are repeated, less and less often while nothing happens.
constexpr Nanoseconds shortest_pause = 50us;
constexpr Nanoseconds longest_pause_polling = 1ms;
constexpr Nanoseconds longest_pause_at_exit = 10ms;
constexpr Nanoseconds longest_pause_serving = 50ms;
constexpr Nanoseconds longest_pause = 1s;

Instant real_now() noexcept { return std::chrono::steady_clock::now(); }

/// Innermost first.
template <class Visit>
void for_each_job_running_here(const Visit& visit) {
  for (const Activation* entry = Activation::innermost(); entry; entry = entry->outer()) {
    Coroutine* const running = entry->running();
    if (running && running->is_job()) visit(static_cast<JobNode*>(running));
  }
}

}  // namespace

class BlockingWait final : private JobWatch::Reader {
 public:
  BlockingWait(JobNode& job, BlockingCause cause)
      : job_(job), outer_(thread_.blocking_wait), work_(job, *watch_, cause) {
    work_.waits_on_stack = depth_above(outer_);
    thread_.blocking_wait = this;
    watch_->open(job);
    // An exit that begins now sees the first of these, or this thread sees that it has begun.
    if (!outer_) thread_.awaited_job = static_cast<Coroutine*>(&job);
    note_need(job);
  }
  BlockingWait(const BlockingWait&) = delete;
  ~BlockingWait() {
    watch_->close(job_);
    if (has_handed_over_) PoolThread::current()->end_blocking();
    if (!outer_) thread_.awaited_job.store(nullptr, std::memory_order_relaxed);
    thread_.is_wait_stuck.store(false, std::memory_order_relaxed);
    thread_.blocking_wait = outer_;
    if (!outer_ && is_active(Observer::exit)) runtime().observe_end_of_wait();
  }

  [[nodiscard]] static BlockingWait* innermost() noexcept {
    return this_thread_state().blocking_wait;
  }

  [[nodiscard]] JobNode& job() const noexcept { return job_; }

  void wait() {
    const bool owns_loop = loop_ && !loop_->is_inside_coroutine();
    // Strangers do no harm between two coroutines, and in a test nobody can wait for real time.
    may_use_loop_ = owns_loop || (loop_ && loop_->dispatcher().executor().timers().is_virtual());
    uses_loop_ = owns_loop && work_.cause() == BlockingCause::call;
    while (!uses_loop_ && !watch_->has_completed()) watch_->sleep_until(serve());
    if (uses_loop_) run_loop();
  }

  // These two are told of what a wait that only runs its loop has yet to serve.
  void notice(Executor& executor) {
    if (is_only_looping() && work_.access().ask(executor) != Access::none) begin_serving();
  }
  void notice(ThreadWork& work) noexcept {
    if (is_only_looping() && work.can_poll_here(work_.cause())) begin_serving();
  }

  // The coroutines of the loop that this wait runs are not watched.
  void notice_dependency(JobNode& job) noexcept {
    if (uses_loop_ && is_serving_) watch_->tell_also_awaited(job);
  }

 private:
  /// While it lives, the thread may hold any member, so that a library that is unloaded waits.
  class Surveying {
   public:
    explicit Surveying(BlockingWait& wait) noexcept
        : wait_(wait), was_surveying_(wait.thread_.is_surveying.exchange(true)) {}
    Surveying(const Surveying&) = delete;
    ~Surveying() {
      wait_.work_.access().forget_out_of_reach();
      wait_.thread_.is_surveying = was_surveying_;
    }

   private:
    BlockingWait& wait_;
    bool was_surveying_;
  };

  static int depth_above(const BlockingWait* outer) {
    if (!outer) return 1;
    if (outer->work_.waits_on_stack < most_nested_waits) return outer->work_.waits_on_stack + 1;
    throw Misuse("more than " + std::to_string(most_nested_waits) +
                 " blocking calls are nested on one thread, which would overflow its stack. "
                 "Inside a coroutine, suspend with co_await instead");
  }

  [[nodiscard]] bool is_only_looping() const noexcept { return uses_loop_ && !is_serving_; }
  void begin_serving() noexcept {
    is_serving_ = true;
    watch_->remind_at(real_now());
  }

  void run_loop() {
    Dispatcher dispatcher = loop_->dispatcher();
    work_.access().served_clock = &dispatcher.executor().timers();
    watch_->report_on(std::move(dispatcher), *this);
    {
      const Surveying surveying(*this);
      work_.survey();
    }
    if (Activation::innermost() || PoolThread::current() || work_.access().has_any() ||
        work_.is_polling() || runtime().has_lost_threads() || is_active(Observer::exit)) {
      begin_serving();
    }
    loop_->run_until(is_done_);
    if (error_) std::rethrow_exception(error_);
  }

  // A wait that is nested in this one may be running the loop too.
  void read_news() noexcept override {
    if (watch_->has_completed()) {
      is_done_ = true;
    } else if (is_serving_ && innermost() != this) {
      watch_->remind_at(real_now() + longest_pause_serving);
    } else if (is_serving_) {
      try {
        watch_->remind_at(serve());
      } catch (...) {
        error_ = current_error();
        is_done_ = true;
      }
    }
  }

  /// Does what there is to do, and gives the time to come back.
  Instant serve() try {
    const bool has_run = work_.serve();
    if (watch_->has_completed()) return {};
    Instant now = real_now();
    if (has_run) note_progress();
    if (now >= began_ + brief_wait) hand_over();
    if (!work_.has_news() && work_.skip_time()) return now;
    if (now >= next_survey_) {
      const bool was_polling = work_.is_polling();
      survey(now);
      now = real_now();
      if (!was_polling && work_.is_polling()) return now;
    }
    if (uses_loop_ && !is_serving_) return now;
    pause_ =
        std::min(2 * pause_, is_active(Observer::exit) ? longest_pause_at_exit : longest_pause);
    Instant until = std::min(next_survey_, work_.idle_until(now));
    if (!has_tried_hand_over_ && PoolThread::current())
      until = std::min(until, began_ + brief_wait);
    return work_.is_polling() ? std::min(until, now + std::min(pause_, longest_pause_polling))
                              : until;
  } catch (const std::bad_alloc&) {
    // A destructor has to wait even so.
    next_survey_ = {};
    uses_loop_ = uses_loop_ || may_use_loop_;
    return real_now() + longest_pause_polling;
  }

  void note_progress() noexcept {
    pause_ = shortest_pause;
    long_wait_.note_progress();
    next_survey_ = std::min(next_survey_, earliest_survey_);
  }

  void hand_over() noexcept {
    PoolThread* const thread = PoolThread::current();
    if (!thread || std::exchange(has_tried_hand_over_, true)) return;
    has_handed_over_ = thread->begin_blocking(work_.cause());
    work_.access().holds_up_pool = !has_handed_over_;
  }

  void survey(Instant now) {
    const bool is_overdue = work_.access().is_overdue = now >= began_ + harmless_wait;
    const Surveying surveying(*this);
    const AwaitedWork::Survey found = work_.survey();
    thread_.is_wait_stuck.store(!found.can_move, std::memory_order_relaxed);
    if (is_overdue && runtime().has_lost_threads() && !work_.access().out_of_reach().empty()) {
      throw_threads_lost();
    }
    if (may_use_loop_ && !uses_loop_ && (!found.can_move || is_overdue)) {
      uses_loop_ = true;
      return;
    }
    const bool has_run = long_wait_.review(found, now);

    const Instant end = real_now();
    earliest_survey_ = has_run ? end : end + pause_per_survey_time * (end - now);
    if (has_run) pause_ = shortest_pause;
    const bool is_serving = work_.access().has_any() || long_wait_.keeps_loop();
    next_survey_ = std::max(earliest_survey_,
                            end + (is_serving ? std::min(pause_, longest_pause_serving) : pause_));
    if (!is_overdue) next_survey_ = std::min(next_survey_, began_ + harmless_wait);
  }

  ThreadRecord& thread_ = this_thread_record();
  JobNode& job_;
  BlockingWait* const outer_;
  const Ref<JobWatch> watch_ = Ref<JobWatch>::adopt(new JobWatch);
  AwaitedWork work_;

  ThreadLoop* const loop_ = ThreadLoop::current();
  bool may_use_loop_ = false;
  bool uses_loop_ = false;
  bool is_serving_ = false;  // Beside running the loop.
  bool is_done_ = false;
  std::exception_ptr error_;

  const Instant began_ = real_now();
  LongWait long_wait_{job_, work_, began_, outer_ ? &outer_->long_wait_ : nullptr};
  Instant earliest_survey_;
  Instant next_survey_;
  Nanoseconds pause_ = shortest_pause;

  bool has_tried_hand_over_ = false;
  bool has_handed_over_ = false;
};

void block_on(JobNode& job, BlockingCause cause) {
  if (job.is_completed()) return;
  give_up_inline_entries();
  BlockingWait(job, cause).wait();
}

Jobs jobs_running_here() {
  Jobs jobs;
  for_each_job_running_here(
      [&](JobNode* running) { jobs.push_back(Ref<JobNode>::share(running)); });
  return jobs;
}

std::vector<JobNode*> jobs_beneath_caller(const JobNode& root) {
  std::vector<JobNode*> jobs;
  for_each_job_running_here([&](JobNode* running) {
    const JobNode* ancestor = running;
    while (ancestor && ancestor != &root) ancestor = ancestor->parent();
    if (!ancestor) return;
    for (JobNode* job = running; job != root.parent(); job = job->parent()) jobs.push_back(job);
  });
  return jobs;
}

void notice_executor(Executor& executor) {
  if (BlockingWait::innermost()) BlockingWait::innermost()->notice(executor);
}

void notice_thread_work(ThreadWork& work) noexcept {
  if (BlockingWait::innermost()) BlockingWait::innermost()->notice(work);
}

void notice_dependency(JobNode& job) noexcept {
  note_need(job);
  Coroutine* const running = Activation::running_here();
  if (running && running->is_watched()) static_cast<JobNode*>(running)->share_watches_with(job);
  if (running && BlockingWait::innermost()) BlockingWait::innermost()->notice_dependency(job);
}

JobNode* job_blocked_on() noexcept {
  return BlockingWait::innermost() ? &BlockingWait::innermost()->job() : nullptr;
}

}  // namespace detail

void Job::join_blocking() const {
  const detail::Ref<detail::JobNode> job = share();
  if (job->is_completed()) return;
  if (!detail::jobs_beneath_caller(*job).empty()) {
    throw Misuse(
        "deadlock: this code blocks until a job has ended, but runs inside that job or one of its "
        "children");
  }
  detail::give_up_inline_entries();
  detail::BlockingWait wait(*job, BlockingCause::call);
  job->start();
  wait.wait();
}

}  // namespace galpi
