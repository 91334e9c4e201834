#include <galpi/job/job.hpp>

#include <galpi/core/detail/activation.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/core/unhandled.hpp>
#include <galpi/job/current.hpp>
#include <galpi/job/deferred.hpp>

#include "blocking.hpp"

namespace galpi {
namespace detail {

/// A callback on a job. Its owners are the job's list and the DisposableHandle.
class JobCallback final : public JobListener, public Pooled {
 public:
  static DisposableHandle install(JobNode& job, JobEvent event, Callback<void(JobNode&)> callback) {
    auto self = Ref<JobCallback>::adopt(new JobCallback(job, std::move(callback)));
    self->retain();
    if (!job.add_listener(*self, event)) self->run_and_release();
    return {Ref<JobNode>::share(&job), std::move(self)};
  }

  bool withdraw() noexcept {
    if (!job_.remove_listener(*this)) return false;
    callback_ = {};
    release();
    return true;
  }

  void retain() noexcept { owners_.add(); }
  void release() noexcept {
    if (owners_.drop()) delete this;
  }

 private:
  JobCallback(JobNode& job, Callback<void(JobNode&)> callback) noexcept
      : job_(job), callback_(std::move(callback)) {}

  void on_job_event(HeldLock& lock) noexcept override {
    lock.release();
    run_and_release();
  }

  void run_and_release() noexcept {
    const Activation apart(nullptr);  // It is no part of the coroutine or fiber that causes it.
    call_and_report([this] { std::exchange(callback_, {})(job_); });
    release();
  }

  RefCount owners_;
  JobNode& job_;
  Callback<void(JobNode&)> callback_;
};

Scope scope_of(Caller caller) {
  const Job job = Job::of(caller);
  if (!job) throw Misuse("start_coroutine gives no job, and so no scope; use coroutine_scope");
  return Scope(node_of(job));
}

void throw_empty_job() {
  throw Misuse("this Job is empty: it was default-constructed or moved from. Assign a job to it");
}

void throw_value_taken() {
  throw Misuse(
      "this Deferred's value has already been moved out. Take it once, or let the job give a "
      "std::shared_ptr");
}

}  // namespace detail

DisposableHandle::DisposableHandle() noexcept = default;
DisposableHandle::DisposableHandle(detail::Ref<detail::JobNode> job,
                                   detail::Ref<detail::JobCallback> callback) noexcept
    : job_(std::move(job)), callback_(std::move(callback)) {}
DisposableHandle::DisposableHandle(DisposableHandle&& other) noexcept = default;
DisposableHandle& DisposableHandle::operator=(DisposableHandle&& other) noexcept = default;
DisposableHandle::~DisposableHandle() = default;

bool DisposableHandle::dispose() noexcept { return callback_ && callback_->withdraw(); }

Job Job::of(Caller caller) noexcept {
  detail::Coroutine& coroutine = frame_of(caller).coroutine();
  if (!coroutine.is_job()) return {};
  auto& running = static_cast<detail::JobNode&>(coroutine);
  detail::JobNode& job = running.stands_in_for_parent() ? *running.parent() : running;
  job.expose();
  return Job(detail::Ref<detail::JobNode>::share(&job));
}

std::optional<Result<>> Job::outcome() const {
  if (!is_completed()) return std::nullopt;
  return node_->outcome();
}

std::string Job::cancel_reason() const {
  detail::Ref<detail::JobNode> job = share();
  while (job && job->is_cleanup() && !job->is_cancelling()) job = job->parent_while_incomplete();
  return job ? std::string(job->cancel_reason()) : std::string();
}

void Job::ensure_active() const {
  if (is_cancelled()) throw Cancelled();
}

Job Job::parent() const {
  detail::JobNode& job = node_of(*this);
  detail::Ref<detail::JobNode> parent = job.parent_while_incomplete();
  if (!parent) return {};
  parent->expose();
  // If the job has completed meanwhile, a lane may have gone on to its next child.
  if (!job.parent_while_incomplete()) return {};
  return Job(std::move(parent));
}

std::vector<Job> Job::children() const {
  node_of(*this).expose();
  std::vector<Job> jobs;
  for (auto& child : node_of(*this).children()) {
    // The next when_all may use such a scope again.
    if (child->is_scope && child->presence() != detail::Presence::steady) continue;
    child->expose();
    jobs.emplace_back(std::move(child));
  }
  return jobs;
}

void Job::cancel_children() const { cancel_children({}); }

void Job::cancel_children(std::string_view reason) const {
  for (const auto& child : node_of(*this).children()) {
    if (!child->is_shielded) child->cancel(reason);
  }
}

DisposableHandle Job::invoke_on_completion(detail::Callback<void(const Result<>&)> callback) const {
  return detail::JobCallback::install(
      node_of(*this), JobEvent::completion,
      [callback = std::move(callback)](detail::JobNode& job) { callback(job.outcome()); });
}

DisposableHandle Job::invoke_on_cancelling(detail::Callback<void()> callback) const {
  return detail::JobCallback::install(node_of(*this), JobEvent::cancelling,
                                      [callback = std::move(callback)](detail::JobNode& job) {
                                        if (job.is_cancelling()) callback();
                                      });
}

bool Job::add_listener(JobListener& listener, JobEvent event) const {
  detail::JobNode& job = node_of(*this);
  if (!job.add_listener(listener, event)) return false;
  if (event == JobEvent::completion) detail::notice_dependency(job);
  return true;
}

}  // namespace galpi
