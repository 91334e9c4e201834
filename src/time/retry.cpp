#include <galpi/time/retry.hpp>

#include <algorithm>
#include <cmath>

#include <galpi/core/random.hpp>

namespace galpi::detail {
namespace {

constexpr std::size_t most_errors_kept = 10;

/// From 0 to 1.
double random_share() noexcept { return std::ldexp(static_cast<double>(thread_random()), -64); }

}  // namespace

Backoff::Backoff(const RetryPolicy& policy)
    : policy_(policy), next_delay_(policy.initial_delay.nanoseconds()) {
  if (policy.attempts == 0) throw Misuse("RetryPolicy::attempts must be at least 1");
  if (!(policy.factor >= 1) || std::isinf(policy.factor)) {
    throw Misuse("RetryPolicy::factor must be a finite number of at least 1");
  }
  if (!(policy.jitter >= 0 && policy.jitter <= 1)) {
    throw Misuse("RetryPolicy::jitter must be from 0 to 1");
  }
}

Duration Backoff::after_failure(const std::exception_ptr& error, bool is_worth_retrying) {
  if (is_last_attempt() || !is_worth_retrying) {
    for (const std::exception_ptr& earlier : earlier_errors_) add_suppressed(error, earlier);
    std::rethrow_exception(error);
  }
  if (earlier_errors_.size() == most_errors_kept) earlier_errors_.erase(earlier_errors_.begin());
  earlier_errors_.push_back(error);
  const Duration wait = next_wait();
  const std::string description = describe_error(error);
  last_error_ = description.substr(0, description.find('\n'));
  return wait;
}

Duration Backoff::next_wait() {
  ++attempts_made_;
  last_error_.clear();
  const auto wait = std::min<decltype(next_delay_)>(next_delay_, policy_.max_delay.nanoseconds());
  next_delay_ = wait * policy_.factor;
  return wait * (1 - policy_.jitter * random_share());
}

std::string RetryPause::describe() const {
  const std::string& error = backoff_.last_error();
  return "the next attempt of a retry" + (error.empty() ? "" : " (after " + error + ')');
}

}  // namespace galpi::detail
