#pragma once

#include <cstddef>
#include <unordered_map>
#include <vector>

#include <galpi/core/blocked_thread.hpp>
#include <galpi/core/detail/unconfined.hpp>

#include "blocking.hpp"
#include "job_watch.hpp"
#include "thread_access.hpp"

namespace galpi::detail {

// What a blocked thread does for the job that it waits for, and for no other.
//
// The *members* are that job, its descendants, and what they launch or wait for elsewhere. They are
// dispatched as always, so nothing has to be put back when the wait ends. Those that may need this
// thread are watched: each dispatch is told to the thread, which takes the turn if it is still
// there. A dispatch that races with the start of a watch is found by the next survey().
class AwaitedWork final : public BlockedThread {
 public:
  struct Survey {
    bool can_move = false;  ///< Some member does not depend on a coroutine that is no member.
    bool waits_for_caller = false;  ///< Some member lies beneath this wait on the stack.
  };

  AwaitedWork(JobNode& awaited, JobWatch& watch, BlockingCause cause);

  [[nodiscard]] BlockingCause cause() const noexcept override { return cause_; }
  [[nodiscard]] bool has_news() noexcept override { return watch_.has_news(); }
  void run_awaited(const Executor& executor) noexcept override;

  [[nodiscard]] ThreadAccess& access() noexcept { return access_; }

  /// Looks at every member.
  Survey survey();

  /// Runs the members that are ready, polls, and fires timers. Returns true if a member has run.
  bool serve();
  /// Until when there is nothing to serve(), unless news comes.
  [[nodiscard]] Instant idle_until(Instant now) const noexcept;
  /// Moves a virtual clock to its next timer if a member waits for one, and says whether it did.
  bool skip_time();
  /// Whether some work is waiting for this thread to poll a foreign loop.
  [[nodiscard]] bool is_polling() const noexcept { return !works_.empty() || !polled_.empty(); }

  /// Gives the jobs under `roots` that are ready to run here.
  [[nodiscard]] Jobs ready_outsiders(Jobs roots);
  /// Runs the turn for which `job` is queued, if it still is and this thread may.
  bool run(JobNode& job);

 private:
  struct Polled {
    Context context;
    Jobs ready;
  };

  class Serving;

  void visit_members(Jobs pending, Survey& found);
  /// Returns true if `job` has work that this thread has to poll.
  bool note_thread_work(JobNode& job);
  bool end_loans_to_caller();
  void poll();
  bool take_and_run(JobNode& job) noexcept;

  JobNode& awaited_;
  JobWatch& watch_;
  const BlockingCause cause_;
  UnconfinedPause unconfined_;
  ThreadAccess access_{cause_, unconfined_};

  Jobs also_awaited_;
  std::vector<const JobNode*> lenders_;  // Cancelled members that may be, only for comparing.
  std::unordered_map<const Executor*, Polled> polled_;
  std::unordered_map<const ThreadWork*, Ref<ThreadWork>> works_;
  std::size_t turns_ = 0;
  std::size_t timed_until_turn_ = 0;  // Before that turn, a member is in a virtual delay.
};

}  // namespace galpi::detail
