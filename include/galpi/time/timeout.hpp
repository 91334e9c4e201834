#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include <galpi/core/duration.hpp>
#include <galpi/core/timers.hpp>
#include <galpi/job/cancellation.hpp>
#include <galpi/job/returnable.hpp>
#include <galpi/job/scopes.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

/// The error of an expired with_timeout. It is an ordinary one, not a cancellation.
class GALPI_EXCEPTION Timeout : public std::runtime_error {
 public:
  explicit Timeout(Duration limit);
};

namespace detail {

/// Times a scope out, unless it is destroyed first.
class GALPI_API Deadline final : private Timer {
 public:
  Deadline() = default;
  ~Deadline() { stop(); }

  void arm(Scope& scope, Duration limit);
  [[nodiscard]] bool has_expired() const { return job_ && job_.has_timed_out(); }

 private:
  void fire(HeldLock& lock, bool closed) noexcept override;

  Job job_;
};

/// A delay of zero, in less of a frame's memory.
struct NoWait {
  static bool suspend(Caller caller) noexcept { return caller.spend_budget() && caller.yield(); }
  static void resume() noexcept {}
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
  if (limit.is_zero()) {
    co_await NoWait();
  } else {
    Deadline deadline;
    const auto timed_body = [&](Scope& scope) {
      deadline.arm(scope, limit);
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
    throw Timeout(limit);
  } else {
    co_return Answer{};
  }
}

/// The work of a timeout whose body is returnable.
template <class Answer, bool Throws, class B>
class TimedWork {
 public:
  template <class From>
  TimedWork(Duration limit, From&& body)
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
  Duration limit_;
  KeptBody<B> body_;
};

template <class Answer, bool Throws, class B>
auto make_timeout(Duration limit, B&& body) {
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
[[nodiscard]] auto with_timeout(Duration limit, B&& body) {
  return detail::make_timeout<BodyResult<B>, true>(limit, std::forward<B>(body));
}

/// As with_timeout, but gives a std::optional that is empty in place of Timeout. For a body with no
/// value, it gives false in place of Timeout.
template <Body B, class Answer = typename detail::InTime<BodyResult<B>>::Type>
[[nodiscard]] auto with_timeout_or_null(Duration limit, B&& body) {
  return detail::make_timeout<Answer, false>(limit, std::forward<B>(body));
}

}  // namespace galpi
