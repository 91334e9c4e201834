#include <galpi/job/run_within.hpp>

#include <mutex>
#include <utility>

#include <galpi/core/errors.hpp>
#include <galpi/job/cancellation.hpp>
#include <galpi/job/detail/scope_call.hpp>

namespace galpi {
namespace detail {
namespace {

// A dump reads the frames of a scope's parent, so each job on the way must have left its thread.
bool awaits_through_scopes(const JobNode& outer, const Coroutine& caller) noexcept {
  const Coroutine* inner = &caller;
  while (inner && inner != &outer && inner->is_job() &&
         static_cast<const JobNode*>(inner)->presence() == Presence::steady) {
    inner = inner->scope_caller();
  }
  return inner == &outer;
}

class ScopeCallUnder {
 public:
  ScopeCallUnder(JobNode& outer, const Context& extra, Task<> body) noexcept
      : outer_(outer), extra_(extra), body_(std::move(body)) {}
  ScopeCallUnder(const ScopeCallUnder&) = delete;
  ScopeCallUnder& operator=(const ScopeCallUnder&) = delete;
  ~ScopeCallUnder() {
    if (bypassed_) bypassed_->set_in_outer_scope(false);
    if (job_) job_->release();
  }

  bool suspend(Caller caller) {
    Frame& frame = frame_of(caller);
    if (!awaits_through_scopes(outer_, frame.coroutine())) {
      throw Misuse("run_within needs the caller's own Scope, or one that awaits the caller");
    }
    Context context = JobNode::context_within(outer_, extra_);
    job_ = new WithBody<ScopeJob<void>, Task<>>({.is_scope = true}, std::move(body_));
    if (extra_.empty()) job_->stand_in_for_parent();
    if (&frame.coroutine() != &outer_) {
      bypassed_ = static_cast<JobNode*>(&frame.coroutine());
      bypassed_->set_in_outer_scope(true);
    }
    job_->enter_under(outer_, frame, std::move(context), /*gives_way=*/false);
    return true;
  }

  void resume() const {
    if (!job_->ends_with_value()) throw_failure_of(*job_);
  }

  /// Whether the scope's cancellation, after its body has returned, leaves nothing undone or
  /// unsaid.
  [[nodiscard]] bool is_cancellation_harmless() const noexcept {
    return job_->stands_in_for_parent() || (outer_.is_cancelling() && !job_->has_ever_launched());
  }

 private:
  JobNode& outer_;
  const Context& extra_;
  Task<> body_;
  ScopeJob<void>* job_ = nullptr;
  JobNode* bypassed_ = nullptr;
};

Task<> note_return(Task<> body, bool& has_returned) {
  co_await body;
  has_returned = true;
}

}  // namespace

void JobNode::set_in_outer_scope(bool on) noexcept {
  const std::lock_guard lock(parent_->lock_);
  const unsigned others = parent_marks_.load(std::memory_order_relaxed) & ~unsigned{in_outer_scope};
  parent_marks_.store(static_cast<std::uint8_t>(on ? others | in_outer_scope : others),
                      std::memory_order_relaxed);
}

}  // namespace detail

Task<> run_within(const Scope& outer, Context extra, Task<> body) {
  bool has_returned = false;
  const Job parent = outer.job();
  detail::ScopeCallUnder call(node_of(parent), extra,
                              detail::note_return(std::move(body), has_returned));
  const Result<> outcome = co_await outcome_of(call);
  if (outcome.is_cancelled() && has_returned && call.is_cancellation_harmless()) co_return;
  co_await unwrap(outcome);
}

}  // namespace galpi
