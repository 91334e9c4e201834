// Only the first waiter keeps time, with a delay on its own dispatcher. When it leaves, it serves
// all those for whom there are tokens, and makes the next one the first.

#include <galpi/service/rate_limiter.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>
#include <numeric>
#include <string>

#include <galpi/core/errors.hpp>
#include <galpi/core/waiter.hpp>
#include <galpi/time/delay.hpp>

namespace galpi {
namespace {

/// The same limit with a whole rate, over a period that is longer in proportion.
RateLimit with_whole_rate(RateLimit limit) {
  // A negative number that was converted to an unsigned one is out of range too.
  const bool is_in_range = limit.rate > 0 && limit.rate <= detail::highest_rate;
  if (const double whole = std::ceil(limit.rate); is_in_range && whole != limit.rate) {
    limit.per = limit.per * (whole / limit.rate);
    limit.rate = whole;
  }
  if (!is_in_range || limit.per.is_zero() || limit.per.is_forever()) {
    throw Misuse(
        "a RateLimiter needs a rate above 0 and at most 2^53, per a time that is neither zero nor "
        "for ever");
  }
  return limit;
}

std::uint64_t whole_rate_of(const RateLimit& limit) {
  return static_cast<std::uint64_t>(limit.rate);
}

}  // namespace

/// A caller's place in the queue. Awaiting it ends when the caller is served, or is the first.
class RateLimiter::Request final : private Waiter, public detail::ListLink<Request> {
 public:
  Request(RateLimiter& limiter, std::size_t tokens, bool may_wait)
      : limiter_(limiter), cost_(limiter.cost_of(tokens)), may_wait_(may_wait) {}
  Request(const Request&) = delete;
  ~Request() {
    if (is_first_) limiter_.pass_first_place();
  }

  bool suspend(Caller caller) {
    if (caller.is_cancelled()) return caller.unwind();
    clock_ = &caller.executor().timers();
    std::unique_lock lock(limiter_.lock_);
    is_served_ = cost_ == 0 || limiter_.take_unless_waited_for(cost_, *clock_);
    if (is_served_ || !may_wait_) {
      lock.unlock();
      return caller.carry_on(*this);
    }
    if (!limiter_.has_first_) {
      is_first_ = limiter_.has_first_ = true;
      return false;
    }
    bind(caller);
    limiter_.behind_first_.push_back(*this);
    return wait();
  }

  /// Whether it has its tokens.
  [[nodiscard]] bool resume() const noexcept { return is_served_; }

 private:
  friend RateLimiter;

  void on_cancel() noexcept override {
    limiter_.lock_.lock();
    if (is_linked()) limiter_.behind_first_.remove(*this);
    limiter_.lock_.unlock();
    commit(Resumption::cancelled);
  }

  void on_lost() noexcept override {
    if (is_served_) limiter_.refund(cost_);
  }

  [[nodiscard]] std::string describe() const override {
    return "its turn at a rate limiter of " + std::to_string(whole_rate_of(limiter_.limit_)) +
           " per " + to_string(limiter_.limit_.per);
  }

  RateLimiter& limiter_;
  const TimerQueue* clock_ = nullptr;
  const std::uint64_t cost_;
  const bool may_wait_;
  bool is_served_ = false;
  bool is_first_ = false;
};

RateLimiter::RateLimiter(const RateLimit& limit) : limit_(with_whole_rate(limit)) {
  if (static_cast<std::ptrdiff_t>(limit.burst) <= 0) {
    throw Misuse("a RateLimiter needs a burst of at least 1, or it could never hold a token");
  }
  const auto period = static_cast<std::uint64_t>(limit_.per.nanoseconds().count());
  const std::uint64_t common = std::gcd(period, whole_rate_of(limit_));
  credit_per_token_ = period / common;
  credit_per_nanosecond_ = whole_rate_of(limit_) / common;
  // The credit can reach twice the capacity, in take_as_first().
  if (limit.burst > std::numeric_limits<std::uint64_t>::max() / 2 / credit_per_token_) {
    throw Misuse("a RateLimiter cannot count a burst of " + std::to_string(limit.burst) +
                 " exactly at this rate. Choose a rounder rate, or let a token stand for more");
  }
  credit_ = capacity_ = limit.burst * credit_per_token_;
}

RateLimiter::~RateLimiter() {
  const std::lock_guard lock(lock_);
  if (!has_first_) return;
  abort_on_misuse(
      "a RateLimiter was destroyed while it was waited for. Declare it outside the scope whose "
      "coroutines use it");
}

Task<> RateLimiter::acquire(std::size_t tokens) {
  Request request(*this, tokens, true);
  const bool is_served = co_await request;
  if (is_served) co_return;
  for (;;) {
    const Duration missing = take_as_first(request.cost_, *request.clock_);
    if (missing.is_zero()) co_return;
    co_await delay(missing);
  }
}

Task<bool> RateLimiter::try_acquire(std::size_t tokens) {
  Request request(*this, tokens, false);
  co_return co_await request;
}

std::uint64_t RateLimiter::cost_of(std::size_t tokens) const {
  if (tokens > limit_.burst) {
    throw Misuse("a RateLimiter with a burst of " + std::to_string(limit_.burst) +
                 " can never give " + std::to_string(static_cast<std::ptrdiff_t>(tokens)) +
                 " tokens at once. Raise its burst, or acquire them in parts");
  }
  return tokens * credit_per_token_;
}

// Time goes back at the first call, and when the limiter passes from one test's clock to another's.
void RateLimiter::refill(Instant now, std::uint64_t at_most) noexcept {
  if (now > refilled_at_) {
    const auto elapsed = static_cast<std::uint64_t>((now - refilled_at_).count());
    const bool fills = elapsed > (at_most - credit_) / credit_per_nanosecond_;
    credit_ = fills ? at_most : credit_ + elapsed * credit_per_nanosecond_;
  }
  refilled_at_ = now;
}

bool RateLimiter::take(std::uint64_t cost) noexcept {
  if (cost > credit_) return false;
  credit_ -= cost;
  return true;
}

bool RateLimiter::take_unless_waited_for(std::uint64_t cost, const TimerQueue& clock) noexcept {
  if (has_first_) return false;
  refill(clock.now(), capacity_);
  return take(cost);
}

// Gives zero if it has taken `cost`, and otherwise how long that takes to come. The waiter's own
// share does not count against the burst, or each late timer would lose tokens.
Duration RateLimiter::take_as_first(std::uint64_t cost, const TimerQueue& clock) noexcept {
  const std::lock_guard lock(lock_);
  refill(clock.now(), capacity_ + cost);
  if (take(cost)) return {};
  const std::uint64_t missing = (cost - credit_ - 1) / credit_per_nanosecond_ + 1;
  return std::chrono::nanoseconds(static_cast<std::int64_t>(missing));
}

// Serving only one at a time would cap the rate at one for each round of a busy dispatcher.
void RateLimiter::pass_first_place() noexcept {
  detail::IntrusiveList<Request> woken;
  lock_.lock();
  has_first_ = false;
  while (!has_first_ && !behind_first_.empty()) {
    Request& next = *behind_first_.pop_front();
    if (!next.claim()) continue;  // It is being cancelled.
    next.is_served_ = take(next.cost_);
    next.is_first_ = has_first_ = !next.is_served_;
    woken.push_back(next);
  }
  lock_.unlock();
  while (Request* const next = woken.pop_front()) next->commit();
}

void RateLimiter::refund(std::uint64_t cost) noexcept {
  const std::lock_guard lock(lock_);
  credit_ = std::min(credit_ + cost, capacity_);
}

}  // namespace galpi
