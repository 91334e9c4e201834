#pragma once

#include <atomic>
#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include <galpi/core/waiter.hpp>
#include <galpi/job/deferred.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

template <class T>
using TupleElement = std::conditional_t<std::is_void_v<T>, std::monostate, T>;

class AwaitSuccesses;

/// One job of an await_all. It may be moved until it is added to the wait.
class GALPI_API AwaitedJob : public JobListener {
 public:
  AwaitedJob(AwaitedJob&&) = default;

 protected:
  // Whoever waits for a child may have lent it locals. Marking it costs less than a handle.
  explicit AwaitedJob(JobNode& job) noexcept : job_(Ref<JobNode>::share(&job)) {
    job.keep_launch_handle();
  }
  ~AwaitedJob() = default;

  Ref<JobNode> job_;

 private:
  friend AwaitSuccesses;

  void on_job_event(HeldLock& lock) noexcept final;

  AwaitSuccesses* all_ = nullptr;
  AwaitedJob* next_ = nullptr;
};

template <class T>
class AwaitedValue final : public AwaitedJob {
 public:
  explicit AwaitedValue(const Deferred<T>& deferred) : AwaitedJob(node_of(deferred)) {
    job().add_reader();
  }
  AwaitedValue(AwaitedValue&&) = default;
  ~AwaitedValue() {
    if (job_) job().drop_reader();
  }

  /// What await() gives. Only once the job has succeeded.
  TupleElement<T> value() {
    if constexpr (std::is_void_v<T>) {
      return {};
    } else if constexpr (std::is_object_v<T> && !is_copyable<T>()) {
      return job().take_value();
    } else {
      return job().value();
    }
  }

 private:
  [[nodiscard]] ValueJob<T>& job() const noexcept { return static_cast<ValueJob<T>&>(*job_); }
};

/// Waits until every job has succeeded, or throws as await() would for the first that has not. It
/// must be destroyed before its caller waits again, since only then are the others withdrawn.
class GALPI_API AwaitSuccesses final : private Waiter {
 public:
  AwaitSuccesses() = default;
  AwaitSuccesses(AwaitSuccesses&&) = delete;
  ~AwaitSuccesses() {
    if (!has_ended_wait_ || unsuccessful_) withdraw();
  }

  void add(AwaitedJob& job) noexcept {
    job.all_ = this;
    *std::exchange(end_, &job.next_) = &job;
    ++count_;
  }

  bool suspend(Caller caller);
  void resume() const {
    if (unsuccessful_) throw_failure_of(*unsuccessful_);
  }

 private:
  friend AwaitedJob;

  /// Returns true if that job's end ends the wait, which is then claimed.
  bool count(JobNode& job) noexcept;
  void finish() noexcept;
  void withdraw() noexcept;

  [[nodiscard]] std::string describe() const override;
  bool list_awaited(std::vector<JobNode*>& jobs) const override;

  AwaitedJob* first_ = nullptr;
  AwaitedJob** end_ = &first_;
  std::size_t count_ = 0;
  std::atomic<std::size_t> remaining_{0};
  JobNode* unsuccessful_ = nullptr;
  bool has_ended_wait_ = false;  // Cancellation has not.
};

}  // namespace galpi::detail
