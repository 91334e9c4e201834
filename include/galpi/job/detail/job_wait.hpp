#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <galpi/core/detail/needs_adapter.hpp>
#include <galpi/core/waiter.hpp>
#include <galpi/job/detail/value_job.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// Waits for a job to complete.
class GALPI_API JobWait : private Waiter, private JobListener {
 public:
  JobWait(JobWait&&) = default;

 protected:
  JobWait(Ref<JobNode> job, bool wants_result) noexcept
      : wants_result_(wants_result), job_(std::move(job)) {}
  ~JobWait() = default;

  bool begin(Caller caller) {
    if (!job_->is_completed()) return begin_waiting(caller);
    if (!wants_result_ && caller.check()) return true;
    if (wants_result_ && job_->is_cancelling()) return begin_without_value(caller);
    return caller.spend_budget() && caller.yield();
  }

  [[nodiscard]] JobNode* job() const noexcept { return job_.get(); }

 private:
  bool begin_without_value(Caller caller) noexcept;
  bool begin_waiting(Caller caller);
  void on_job_event(HeldLock& lock) noexcept override;
  void on_cancel() noexcept override;
  [[nodiscard]] std::string describe() const override;
  bool list_awaited(std::vector<JobNode*>& jobs) const override;

  bool wants_result_;
  Ref<JobNode> job_;
};

class [[nodiscard("nothing happens without co_await")]] Join final : private JobWait {
 public:
  Join(Ref<JobNode> job, bool cancel_first) noexcept
      : JobWait(std::move(job), false), cancel_first_(cancel_first) {}

  bool suspend(Caller caller) {
    if (cancel_first_) job()->cancel();
    return begin(caller);
  }
  void resume() const noexcept {}

 private:
  bool cancel_first_;
};

/// With a reason, for which a Join has no room.
class [[nodiscard("nothing happens without co_await")]] CancelAndJoin final : private JobWait {
 public:
  CancelAndJoin(Ref<JobNode> job, std::string_view reason)
      : JobWait(std::move(job), false), reason_(reason) {}

  bool suspend(Caller caller) {
    job()->cancel(reason_);
    return begin(caller);
  }
  void resume() const noexcept {}

 private:
  std::string reason_;
};

template <class T, bool Takes>
class [[nodiscard("nothing happens without co_await")]] Await final : private JobWait {
 public:
  explicit Await(Ref<JobNode> job) noexcept : JobWait(std::move(job), true) {
    value_job().add_reader();
  }
  Await(Await&&) = default;
  ~Await() {
    if (job()) value_job().drop_reader();
  }

  bool suspend(Caller caller) { return begin(caller); }

  T resume() {
    if constexpr (Takes) {
      return value_job().take_value();
    } else {
      return value_job().value();  // If T cannot really be copied, call take() in place of await().
    }
  }

  NeedsAdapter<T> operator co_await() const noexcept { return {}; }

 private:
  [[nodiscard]] ValueJob<T>& value_job() const noexcept {
    return static_cast<ValueJob<T>&>(*job());
  }
};

}  // namespace galpi::detail
