#pragma once

#include <concepts>
#include <exception>
#include <source_location>
#include <type_traits>
#include <utility>

#include <galpi/core/detail/needs_adapter.hpp>
#include <galpi/job/job.hpp>
#include <galpi/job/job_refusals.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/support/copyable.hpp>

namespace galpi {

namespace detail {

/// Throws: Misuse if `job` has not completed; Abandoned if it was cancelled.
GALPI_API void require_result(const JobNode& job);

/// A job that has only a result.
template <class T>
class BodilessJob final : public ValueJob<T> {
 public:
  explicit BodilessJob(JobTraits traits) noexcept : ValueJob<T>(traits) {}

  [[nodiscard]] static Ref<JobNode> make(JobTraits traits, Context context,
                                         std::source_location where) {
    traits.is_bodiless = true;
    auto* const job = new BodilessJob(traits);
    job->open(std::move(context), where);
    return Ref<JobNode>::adopt(job);
  }

 private:
  Frame& make_body() override { std::terminate(); }  // It is never dispatched.
};

/// A Deferred's share among the readers of a value. It is apart from the Job's share of the node,
/// which moving the Deferred into a plain Job takes away.
template <class T>
class ValueReader {
 public:
  ValueReader() = default;
  /// Takes over the share that the job began with.
  explicit ValueReader(JobRef& job) noexcept : job_(Ref<JobNode>::share(job.get())) {}
  ValueReader(const ValueReader& other) noexcept : job_(other.job_) {
    if (job_) static_cast<ValueJob<T>&>(*job_).add_reader();
  }
  ValueReader(ValueReader&&) noexcept = default;
  ValueReader& operator=(ValueReader other) noexcept {
    std::swap(job_, other.job_);
    return *this;
  }
  ~ValueReader() {
    if (job_) static_cast<ValueJob<T>&>(*job_).drop_reader();
  }

 private:
  Ref<JobNode> job_;
};

/// Few values without a destructor have their readers counted. The handle then does it, which keeps
/// the Deferred as small as a Job. No class comes here, since it may be incomplete as yet.
template <class T>
  requires(!std::is_class_v<T> && !std::is_union_v<T>)
class ValueReader<T> {
 public:
  ValueReader() = default;
  explicit ValueReader(JobRef& job) noexcept {
    if (job && static_cast<ValueJob<T>&>(*job.get()).counts_readers()) job.become_reader();
  }
};

/// What the copies of a CompletableDeferred share. When the last goes, nobody can complete the job.
class Completer final : public Pooled {
 public:
  explicit Completer(JobNode& job) noexcept : job_(Ref<JobNode>::share(&job)) {}
  ~Completer() { job_->abandon(); }

  void retain() noexcept { owners_.add(); }
  void release() noexcept {
    if (owners_.drop()) delete this;
  }

 private:
  RefCount owners_;
  Ref<JobNode> job_;
};

}  // namespace detail

/// A Job with a result. An error that no parent takes and nobody awaits is reported as unhandled
/// when the last handle goes.
///
/// Threading: every member is callable from any thread, but take() must not overlap another read.
template <class T = void>
class Deferred : public Job, public detail::DeferredRefusals<T> {
  static constexpr bool moves_out = std::is_object_v<T> && !detail::is_copyable<T>();

 public:
  using value_type = T;

  Deferred() = default;
  explicit Deferred(detail::JobRef node) noexcept : Job(std::move(node)), reader_(handle()) {}

  /// As on a Job. A Deferred<bool> refuses it, since `if (answer)` would not test the value.
  explicit operator bool() const noexcept {
    static_assert(!std::is_same_v<T, bool>,
                  "galpi: a Deferred<bool> is no condition. Write `co_await deferred.await()` for "
                  "its value, or test `Job(deferred)` for whether it is empty.");
    return Job::operator bool();
  }

  /// Starts the job if it is lazy, suspends until it has completed, and gives a copy of its value.
  /// A value that cannot be copied is moved out, as by take(). Call take() yourself for a class
  /// that only seems copyable, as one with a private vector<unique_ptr> and no constructor to move
  /// it.
  ///
  /// Cancellation: cancellable, without cancelling the job. If it need not wait, it checks only if
  ///   the budget is spent. A caller that is cancelled while the job is failing gets the job's
  ///   error instead.
  /// Throws: the job's error, or Abandoned if it was cancelled.
  [[nodiscard]] auto await() const { return detail::Await<T, moves_out>(share()); }

  /// await(), moving the value out. Asking for it again, through any handle, is a Misuse.
  [[nodiscard]] auto take() const { return detail::Await<T, true>(share()); }

  /// What await() and take() give, for a job that has completed.
  ///
  /// Throws: as they do, or Misuse if it has not completed.
  T get_completed() const {
    if constexpr (moves_out) {
      return take_completed();
    } else {
      return completed_job().value();
    }
  }
  T take_completed() const { return completed_job().take_value(); }

  /// Only there to tell another library's coroutine that it needs as_awaitable().
  detail::NeedsAdapter<T> operator co_await() const noexcept { return {}; }

 protected:
  [[nodiscard]] detail::ValueJob<T>& value_job() const {
    return static_cast<detail::ValueJob<T>&>(node_of(*this));
  }

 private:
  [[nodiscard]] detail::ValueJob<T>& completed_job() const {
    detail::require_result(value_job());
    return value_job();
  }

  [[no_unique_address]] detail::ValueReader<T> reader_;
};

/// A Deferred with no body and no parent, which any code completes. cancel() completes it at once.
///
/// Lifetime: dropping the last copy cancels it, so that whoever waits gets Abandoned. A waiter
///   therefore keeps a plain Deferred, which does not count.
/// Threading: every member is callable from any thread.
template <class T = void>
class CompletableDeferred : public Deferred<T> {
 public:
  CompletableDeferred(std::source_location where = std::source_location::current())
      : Deferred<T>(detail::BodilessJob<T>::make({.is_deferred = true}, {}, where)),
        completer_(detail::Ref<detail::Completer>::adopt(new detail::Completer(node_of(*this)))) {}

  /// Returns false, and leaves `value` alone, if the job was already completed or cancelled.
  /// If storing the value throws, that becomes the job's error.
  template <class Value = T>
    requires std::convertible_to<Value, T>
  bool complete(Value&& value) const {
    return complete_by([&](auto& slot) { slot.fill(std::forward<Value>(value)); });
  }
  bool complete() const
    requires std::is_void_v<T>
  {
    return complete_by([](auto& /*slot*/) {});
  }

  /// Returns false if the job was already completed or cancelled.
  bool complete_exceptionally(std::exception_ptr error) const {
    return complete_with(Result<T>::failure(std::move(error)));
  }

  /// complete(), complete_exceptionally() or cancel(), as `result` says.
  bool complete_with(Result<T> result) const {
    if (result.is_cancelled()) return this->cancel();
    if (result.is_failure()) return complete_by([](auto& /*slot*/) {}, result.error());
    if constexpr (std::is_void_v<T>) {
      return complete();
    } else {
      return complete(std::move(result).value());
    }
  }

 private:
  bool complete_by(auto fill, std::exception_ptr error = nullptr) const {
    detail::ValueJob<T>& job = this->value_job();
    if (!job.reserve_outcome()) return false;
    try {
      fill(job.slot());
    } catch (...) {
      error = current_error();
    }
    job.complete_with(error);
    return true;
  }

  detail::Ref<detail::Completer> completer_;
};

}  // namespace galpi
