#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <galpi/core/callback.hpp>
#include <galpi/core/duration.hpp>
#include <galpi/core/result.hpp>
#include <galpi/job/detail/job_ref.hpp>
#include <galpi/job/detail/job_wait.hpp>
#include <galpi/job/job_listener.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

namespace detail {
class JobCallback;
[[noreturn]] GALPI_API void throw_empty_job();
}  // namespace detail

/// A callback installed on a job. Dropping this handle leaves the callback in place.
class GALPI_API DisposableHandle {
 public:
  DisposableHandle() noexcept;
  DisposableHandle(detail::Ref<detail::JobNode> job,
                   detail::Ref<detail::JobCallback> callback) noexcept;
  DisposableHandle(DisposableHandle&& other) noexcept;
  DisposableHandle& operator=(DisposableHandle&& other) noexcept;
  ~DisposableHandle();

  /// Withdraws the callback. Returns false if it has run or is running, perhaps on another thread.
  ///
  /// Threading: callable from any thread.
  bool dispose() noexcept;

 private:
  detail::Ref<detail::JobNode> job_;
  detail::Ref<detail::JobCallback> callback_;
};

/// A copyable handle to a coroutine or scope in the job tree. Dropping it does not cancel it.
///
/// A job completes when its body and all its children have ended. Cancelling it cancels its
/// children. A child's error fails its parent, and so cancels its siblings, unless the parent is a
/// supervisor. The outcome is the first error, else cancelled, else success.
///
/// Threading: every member is callable from any thread.
/// Throws: Misuse from an empty handle, except from cancel(), which then does nothing.
class GALPI_API Job {
 public:
  /// Empty, like one that has been moved from.
  Job() = default;
  explicit Job(detail::JobRef node) noexcept : node_(std::move(node)) {}

  /// The job in which an operation is awaited. Empty under start_coroutine.
  [[nodiscard]] static Job of(Caller caller) noexcept;

  explicit operator bool() const noexcept { return static_cast<bool>(node_); }
  bool operator==(const Job&) const = default;

  /// Started, and neither cancelled nor completed. It may be waiting for its children.
  [[nodiscard]] bool is_active() const { return node_of(*this).is_active(); }
  /// Cancelled or failed, whether or not it has completed.
  [[nodiscard]] bool is_cancelled() const { return node_of(*this).is_cancelling(); }
  [[nodiscard]] bool is_completed() const { return node_of(*this).is_completed(); }

  /// How it ended, or nothing if it has not completed.
  [[nodiscard]] std::optional<Result<>> outcome() const;

  /// What was given to the cancel() that was its first cause, which may be an ancestor's. Empty if
  /// there was none. A cleanup, or other work inside non_cancellable(), that is neither cancelled
  /// nor completed gives that of the job which it is shielded from.
  [[nodiscard]] std::string cancel_reason() const;

  /// For plain code. Throws: Cancelled if the job is cancelled.
  void ensure_active() const;

  /// A handle that does not keep the launcher's locals alive for this job; see Scope.
  [[nodiscard]] Job observer() const { return Job(share()); }

  /// The job or scope that waits for this one, as an observer(). Empty if there is none, as for a
  /// CoroutineScope, and once this job has completed.
  [[nodiscard]] Job parent() const;

  /// Those that have not completed, oldest first.
  [[nodiscard]] std::vector<Job> children() const;

  /// Starts a lazy job. Returns true if this call did.
  bool start() const { return node_of(*this).start(); }

  /// Cancels the job and its descendants, and does not wait for them. Returns true if this call
  /// was the first cause.
  bool cancel() const noexcept { return node_ && node_->cancel(); }

  /// The same, and each job for which this is the first cause keeps a copy of `reason`. Abandoned,
  /// cancel_reason() and dumps show it.
  bool cancel(std::string_view reason) const noexcept { return node_ && node_->cancel(reason); }

  /// Cancels the children, and leaves the job itself active.
  void cancel_children() const;
  void cancel_children(std::string_view reason) const;

  /// cancel(), and if that was the first cause, has_timed_out() is true from before anybody can see
  /// the cancellation. It is for deadlines.
  bool time_out() const { return node_of(*this).time_out(); }
  bool time_out(std::string_view reason) const { return node_of(*this).time_out(reason); }
  [[nodiscard]] bool has_timed_out() const { return node_of(*this).has_timed_out(); }

  /// The earliest Scope::note_deadline() of this job and of the ancestors whose cancellation would
  /// reach it, on its own dispatcher's clock. Empty if there is none, and once it has completed.
  [[nodiscard]] std::optional<Instant> deadline() const;

  /// What the job is doing at this moment, for a message, as in "waiting for a delay of 1 s at
  /// a.cpp:7, called from a.cpp:12". It looks into the scope that the job awaits, or into its
  /// oldest child once its body has ended. Empty if there is nothing to tell.
  [[nodiscard]] std::string describe_wait() const;

  /// Starts the job if it is lazy, and suspends until it has completed. Never throws its error.
  ///
  /// Cancellation: cancellable; checks even if it need not wait. It does not cancel the job.
  [[nodiscard]] auto join() const { return detail::Join(share(), false); }

  /// cancel(), then join(), when it is awaited.
  [[nodiscard]] auto cancel_and_join() const { return detail::Join(share(), true); }
  [[nodiscard]] auto cancel_and_join(std::string_view reason) const {
    return detail::CancelAndJoin(share(), reason);
  }

  /// join() for plain code. Inside a coroutine, the thread meanwhile runs only this job and what
  /// that launches or waits for. Outside one, it runs its EventLoop, if it has one.
  ///
  /// Throws: Misuse inside the job itself, or if 1000 blocking calls are nested on this thread.
  void join_blocking() const;

  /// Calls `callback(outcome)` once the job has completed, on the thread that completes it; at once
  /// if it already has. It should be quick. What it throws is reported as unhandled.
  ///
  /// Lifetime: as in Kotlin, one that is added once the parent waits for this very child may run
  ///   after the parent has completed, so it must own what it uses.
  DisposableHandle invoke_on_completion(detail::Callback<void(const Result<>&)> callback) const;

  /// Calls `callback()` inside the call that cancels or fails the job, before its children are
  /// cancelled; at once if that has happened; never if the job succeeds.
  DisposableHandle invoke_on_cancelling(detail::Callback<void()> callback) const;

  /// Returns false, and does not add the listener, if the event has passed.
  ///
  /// Lifetime: the listener must live until it has been told or removed.
  [[nodiscard]] bool add_listener(JobListener& listener,
                                  JobEvent event = JobEvent::completion) const;

  /// Returns false if the listener has been told: its HeldLock has then been released.
  bool remove_listener(JobListener& listener) const {
    return node_of(*this).remove_listener(listener);
  }

 protected:
  [[nodiscard]] detail::JobRef& handle() noexcept { return node_; }
  [[nodiscard]] detail::Ref<detail::JobNode> share() const {
    return detail::Ref<detail::JobNode>::share(&node_of(*this));
  }

 private:
  friend detail::JobNode& node_of(const Job& job) {
    if (!job.node_) [[unlikely]] {
      detail::throw_empty_job();
    }
    return *job.node_.get();
  }

  detail::JobRef node_;
};

}  // namespace galpi
