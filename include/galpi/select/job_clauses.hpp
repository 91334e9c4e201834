#pragma once

#include <string>
#include <utility>

#include <galpi/job/deferred.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/select/clause.hpp>

namespace galpi {

namespace detail {

class GALPI_API CompletionClause : public Clause, private JobListener {
 public:
  CompletionClause(CompletionClause&&) = default;

 protected:
  CompletionClause(Job job, bool wants_result) noexcept
      : job_(std::move(job)), wants_result_(wants_result) {}
  ~CompletionClause() = default;

  void throw_if_cancelled() const;

 private:
  Entry enter(Caller caller) override;
  void withdraw() noexcept override;
  void on_job_event(HeldLock& lock) noexcept override;
  [[nodiscard]] std::string describe() const override { return "a job"; }

  Job job_;
  bool wants_result_;
};

class JoinClause final : public CompletionClause {
 public:
  explicit JoinClause(Job job) noexcept : CompletionClause(std::move(job), false) {}

  static void take() noexcept {}
};

template <class T>
class AwaitClause final : public CompletionClause {
 public:
  explicit AwaitClause(Deferred<T> deferred) noexcept
      : CompletionClause(deferred, true), deferred_(std::move(deferred)) {}

  T take() {
    throw_if_cancelled();
    return deferred_.get_completed();
  }

 private:
  Deferred<T> deferred_;
};

}  // namespace detail

/// A select case: when `job` has completed, however it ended, calls `handler()`. Starts a lazy job.
template <class Handler>
auto on_join(Job job, Handler&& handler) {
  return on_clause(detail::JoinClause(std::move(job)), std::forward<Handler>(handler));
}

/// A select case: when `deferred` has completed, calls `handler(value)`, or throws as its await()
/// would. Starts a lazy job.
template <class T, class Handler>
auto on_await(Deferred<T> deferred, Handler&& handler) {
  return on_clause(detail::AwaitClause<T>(std::move(deferred)), std::forward<Handler>(handler));
}

}  // namespace galpi
