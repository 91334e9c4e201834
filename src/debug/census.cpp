// Coroutines are counted when somebody asks, so that launching and ending one counts nothing.

#include "census.hpp"

#include <cstdint>
#include <mutex>
#include <utility>
#include <vector>

#include <galpi/core/detail/roots.hpp>
#include <galpi/job/detail/job_node.hpp>

#include "core/process_state.hpp"
#include "core/thread_record.hpp"

namespace galpi::detail {
namespace {

class CensusTaker {
 public:
  CensusTaker(const CoroutineSet* suspects, std::size_t limit) noexcept
      : suspects_(suspects), limit_(limit) {}
  CensusTaker(const CensusTaker&) = delete;
  ~CensusTaker() {
    pending_.clear();
    this_thread_record().is_surveying = was_surveying_;
  }

  Census take() && {
    read_roots();
    while (!pending_.empty() && census_.size <= limit_) {
      const Ref<JobNode> job = std::move(pending_.back());
      pending_.pop_back();
      read_job(*job);
    }
    return std::move(census_);
  }

 private:
  // Under the lock of the list. It reads no more of it than the limit allows.
  template <class T>
  [[nodiscard]] bool has_room_for(const IntrusiveList<T>& list) noexcept {
    if (limit_ == SIZE_MAX) return true;
    std::size_t size = census_.size;
    for (const T* each = list.front(); each && size <= limit_; each = list.after(*each)) ++size;
    if (size > limit_) census_.size = size;
    return size <= limit_;
  }

  void read_roots() {
    Roots& roots = process_state().roots;
    CoroutineSet in_scope;
    const std::lock_guard lock(roots.lock);
    if (!has_room_for(roots.jobs) || !has_room_for(roots.jobless)) return;
    for (JobNode* job = roots.jobs.front(); job; job = roots.jobs.after(*job)) {
      pending_.push_back(Ref<JobNode>::share(job));
      ++census_.size;
      if (const Coroutine* caller = job->scope_caller()) in_scope.insert(caller);
    }
    for (FreeRoot* root = roots.jobless.front(); root; root = roots.jobless.after(*root)) {
      ++census_.size;
      if (!in_scope.contains(&root->coroutine())) count(root->coroutine(), true);
    }
  }

  void read_job(JobNode& job) {
    bool has_children = false;
    job.look_inside([&](const auto& children) {
      if (children.empty()) return count_job(job);
      has_children = has_room_for(children);
    });
    if (!has_children) return;
    bool awaits_scope = false;
    for (Ref<JobNode>& child : job.children(true)) {
      awaits_scope = awaits_scope || child->is_scope;
      pending_.push_back(std::move(child));
      ++census_.size;
    }
    // A scope stands for the coroutine that awaits it.
    if (!awaits_scope) job.look_inside([&](const auto& /*children*/) { count_job(job); });
  }

  // Under its lock.
  void count_job(JobNode& job) {
    if (job.is_completed() || job.is_in_outer_scope() || (job.is_bodiless && !job.is_scope)) return;
    count(job, job.is_started() && !job.is_body_done());
  }

  // While the coroutine's context cannot go.
  void count(Coroutine& coroutine, bool has_body) {
    if (&coroutine.executor() != last_executor_) {
      last_ = &census_.by_executor[&coroutine.executor()];
      last_executor_ = &coroutine.executor();
      if (!last_->dispatcher) last_->dispatcher = coroutine.context().dispatcher();
    }
    ++last_->coroutines;
    if (coroutine.is_queued()) {
      ++last_->queued;
    } else if (has_body && is_suspect(coroutine) && !coroutine.wait_state().is_parked()) {
      last_->running.insert(&coroutine);
    }
  }

  [[nodiscard]] bool is_suspect(const Coroutine& coroutine) const {
    return !suspects_ || (!suspects_->empty() && suspects_->contains(&coroutine));
  }

  const CoroutineSet* suspects_;
  std::size_t limit_;
  // A library that is being unloaded waits, since its jobs may be among those held here.
  bool was_surveying_ = this_thread_record().is_surveying.exchange(true);
  std::vector<Ref<JobNode>> pending_;
  Census census_;
  const Executor* last_executor_ = nullptr;  // Siblings mostly share theirs.
  Headcount* last_ = nullptr;
};

}  // namespace

Census take_census(const CoroutineSet* suspects, std::size_t limit) {
  return CensusTaker(suspects, limit).take();
}

}  // namespace galpi::detail
