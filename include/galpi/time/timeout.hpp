#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include <galpi/core/duration.hpp>
#include <galpi/core/timers.hpp>
#include <galpi/job/cancellation.hpp>
#include <galpi/job/scopes.hpp>

namespace galpi {

/// The error of an expired with_timeout. It is an ordinary one, not a cancellation.
class Timeout : public std::runtime_error {
 public:
  explicit Timeout(Duration limit);
};

namespace detail {

/// Times a scope out, unless it is destroyed first.
class Deadline final : private Timer {
 public:
  Deadline() = default;
  ~Deadline() { stop(); }

  void arm(Scope& scope, Duration limit);
  [[nodiscard]] bool has_expired() const { return job_ && job_.has_timed_out(); }

 private:
  void fire(HeldLock& lock, bool closed) noexcept override;

  Job job_;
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
Task<Answer> run_with_timeout(Duration limit, B body) {
  if (!limit.is_zero()) {
    Deadline deadline;
    const auto timed_body = [&](Scope& scope) {
      deadline.arm(scope, limit);
      return body_task(body, scope);
    };
    Result<BodyResult<B>> result = co_await outcome_of(coroutine_scope(timed_body));
    if (!result.is_cancelled()) {
      if constexpr (std::is_void_v<BodyResult<B>> && !Throws) {
        result.value();
        co_return true;
      } else {
        co_return std::move(result).value();
      }
    }
    if (!deadline.has_expired()) co_await unwind();
  }
  if constexpr (Throws) {
    throw Timeout(limit);
  } else {
    co_return Answer{};
  }
}

}  // namespace detail

/// Runs `body` as coroutine_scope does, and cancels it after `limit`. With a limit of zero or less,
/// the body does not run.
///
/// Cancellation: the caller waits for the cancelled body to end. A value that comes after the limit
///   is destroyed.
/// Throws: the body's error, or else Timeout if the limit was the first to cancel it.
template <Body B>
Task<BodyResult<B>> with_timeout(Duration limit, B&& body) {
  detail::check_awaited_bodies<B>();
  return detail::run_with_timeout<BodyResult<B>, true, std::decay_t<B>>(limit,
                                                                        std::forward<B>(body));
}

/// As with_timeout, but gives a std::optional that is empty in place of Timeout. For a body with no
/// value, it gives whether the body was in time.
template <Body B, class Answer = typename detail::InTime<BodyResult<B>>::Type>
Task<Answer> with_timeout_or_null(Duration limit, B&& body) {
  detail::check_awaited_bodies<B>();
  return detail::run_with_timeout<Answer, false, std::decay_t<B>>(limit, std::forward<B>(body));
}

}  // namespace galpi
