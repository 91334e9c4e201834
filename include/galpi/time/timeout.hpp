#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <source_location>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

#include <galpi/core/duration.hpp>
#include <galpi/core/timers.hpp>
#include <galpi/job/cancellation.hpp>
#include <galpi/job/returnable.hpp>
#include <galpi/job/scopes.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/time/clock.hpp>
#include <galpi/time/detail/refusals.hpp>

namespace galpi {

/// The error of an expired with_timeout or with_deadline. It is an ordinary one, not a
/// cancellation. Its message says which line set the limit, and where the body was waiting.
class GALPI_EXCEPTION Timeout : public std::runtime_error {
 public:
  explicit Timeout(Duration limit);
  explicit Timeout(const std::string& message) : std::runtime_error(message) {}
};

namespace detail {

/// A length or a deadline, and the line that gave it.
class GALPI_API TimeLimit {
 public:
  TimeLimit(Duration length, std::source_location where) noexcept
      : length_(length), where_(where) {}
  TimeLimit(Instant deadline, std::source_location where) noexcept
      : length_(Duration::forever()), deadline_(deadline), where_(where) {}

  [[nodiscard]] bool has_run_out(Caller caller) const {
    return is_deadline() ? deadline_ <= time_of(caller) : length_.is_zero();
  }
  /// When it runs out if it begins now. Instant::max() is never.
  [[nodiscard]] Instant end_on(const TimerQueue& clock) const noexcept {
    return length_.is_forever() ? deadline_ : clock.now() + length_;
  }
  /// The message of a Timeout. `wait` is from Job::describe_wait().
  [[nodiscard]] std::string describe_expiry(const std::string& wait = {}) const;

 private:
  [[nodiscard]] bool is_deadline() const noexcept { return deadline_ != Instant::max(); }

  Duration length_;
  Instant deadline_ = Instant::max();
  std::source_location where_;
};

/// Times a scope out, unless it is destroyed first. Awaiting it tells whether any time is left, and
/// if none is, that is like a delay of zero.
class GALPI_API Deadline final : private Timer {
 public:
  /// Lifetime: `limit` must outlive it.
  Deadline(const TimeLimit& limit, bool tells_wait) noexcept
      : limit_(limit), tells_wait_(tells_wait) {}
  ~Deadline() { stop(); }

  bool suspend(Caller caller) {
    has_time_ = !limit_.has_run_out(caller);
    return !has_time_ && caller.spend_budget() && caller.yield();
  }
  [[nodiscard]] bool resume() const noexcept { return has_time_; }

  void arm(Scope& scope);
  [[nodiscard]] bool has_expired() const { return job_ && job_.has_timed_out(); }
  [[noreturn]] void throw_timeout() const;

 private:
  void fire(HeldLock& lock, bool closed) noexcept override;

  const TimeLimit& limit_;
  Job job_;
  bool tells_wait_;
  bool has_time_ = false;
};

/// How with_timeout_or_null gives a T.
template <class T>
struct InTime {
  using Type = std::optional<T>;
};
template <class T>
struct InTime<T&> {
  using Type = std::optional<std::reference_wrapper<T>>;
};
template <>
struct InTime<void> {
  using Type = bool;
};

template <class Answer, bool Throws, class B>
Task<Answer> run_with_timeout(TimeLimit limit, B body) {
  Deadline deadline(limit, /*tells_wait=*/Throws);
  const bool has_time = co_await deadline;
  if (has_time) {
    const auto timed_body = [&](Scope& scope) {
      deadline.arm(scope);
      if constexpr (ReturnableBody<B>) {
        return body(scope);  // From TimedWork. As a task, it could give nothing back.
      } else {
        return body_task(body, scope);
      }
    };
    auto timed_scope = coroutine_scope(timed_body);
    Result<BodyResult<B>> result = co_await outcome_of(timed_scope);
    if (!result.is_cancelled()) {
      if constexpr (std::is_void_v<BodyResult<B>> && !Throws) {
        result.value();
        co_return true;
      } else {
        co_return std::move(result).value();
      }
    }
    if (!deadline.has_expired() || timed_scope.has_succeeded()) co_await unwind();
  }
  if constexpr (Throws) {
    deadline.throw_timeout();
  } else {
    co_return Answer{};
  }
}

/// The work of a timeout whose body is returnable.
template <class Answer, bool Throws, class B>
class TimedWork {
 public:
  template <class From>
  TimedWork(const TimeLimit& limit, From&& body)
      : limit_(limit), body_(std::in_place, std::forward<From>(body)) {}

  Task<Answer> run() {
    return run_with_timeout<Answer, Throws>(limit_,
                                            [this](Scope& scope) { return body_.start(scope); });
  }

  void give_back(Answer&& answer) noexcept {
    if constexpr (Throws) {
      body_.give_back(std::move(answer));
    } else if (answer) {
      body_.give_back(std::move(*answer));
    }
  }

 private:
  TimeLimit limit_;
  KeptBody<B> body_;
};

template <class Answer, bool Throws, class B>
auto make_timeout(const TimeLimit& limit, B&& body) {
  check_awaited_bodies<B>();
  if constexpr (ReturnableBody<B>) {
    using Work = TimedWork<Answer, Throws, std::decay_t<B>>;
    return ReturnableTask<Work>(Work(limit, std::forward<B>(body)));
  } else {
    return run_with_timeout<Answer, Throws, std::decay_t<B>>(limit, std::forward<B>(body));
  }
}

}  // namespace detail

/// Runs `body` as coroutine_scope does, and cancels it after `limit`. With a limit of zero or less,
/// the body does not run. A body that runs to its end gives its value, even after the limit, unless
/// the limit has cancelled a child that it launched.
///
/// The result is a Task. For a ReturnableBody it is a ReturnableOperation that converts to one.
///
/// Cancellation: the caller waits for the cancelled body to end. A caller that is itself cancelled
///   by then does not get the value, which is given back or destroyed.
/// Throws: the body's error, or else Timeout if the limit was the first to cancel it and has cut
///   some work short.
template <Body B>
[[nodiscard]] auto with_timeout(Duration limit, B&& body,
                                std::source_location where = std::source_location::current()) {
  return detail::make_timeout<BodyResult<B>, true>({limit, where}, std::forward<B>(body));
}

/// As with_timeout, but gives a std::optional that is empty in place of Timeout. For a body with no
/// value, it gives false in place of Timeout.
template <Body B, class Answer = typename detail::InTime<BodyResult<B>>::Type>
[[nodiscard]] auto with_timeout_or_null(
    Duration limit, B&& body, std::source_location where = std::source_location::current()) {
  return detail::make_timeout<Answer, false>({limit, where}, std::forward<B>(body));
}

/// As with_timeout, until current_time() has reached `deadline`. If it has already, the body does
/// not run.
template <Body B, class Clock, class Length>
[[nodiscard]] auto with_deadline(std::chrono::time_point<Clock, Length> deadline, B&& body,
                                 std::source_location where = std::source_location::current()) {
  return detail::make_timeout<BodyResult<B>, true>({detail::to_instant(deadline), where},
                                                   std::forward<B>(body));
}

/// As with_timeout_or_null, until current_time() has reached `deadline`.
template <Body B, class Clock, class Length,
          class Answer = typename detail::InTime<BodyResult<B>>::Type>
[[nodiscard]] auto with_deadline_or_null(
    std::chrono::time_point<Clock, Length> deadline, B&& body,
    std::source_location where = std::source_location::current()) {
  return detail::make_timeout<Answer, false>({detail::to_instant(deadline), where},
                                             std::forward<B>(body));
}

using detail::refusals::with_deadline;
using detail::refusals::with_deadline_or_null;
using detail::refusals::with_timeout;
using detail::refusals::with_timeout_or_null;

}  // namespace galpi
