#pragma once

#include <coroutine>
#include <memory>
#include <source_location>
#include <type_traits>
#include <utility>

#include <galpi/job/builder_refusals.hpp>
#include <galpi/job/owned_scope.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/stop_token.hpp>

namespace galpi {

namespace detail {

/// The scope of a job that another library's coroutine waits for.
class GALPI_API ForeignCall {
 public:
  ForeignCall(const Context& context, std::source_location where);
  ForeignCall(const ForeignCall&) = delete;
  ForeignCall& operator=(const ForeignCall&) = delete;
  ~ForeignCall();

  [[nodiscard]] Scope& scope() noexcept { return scope_; }

  /// Starts `job`, a lazy child of scope(), and returns what await_suspend() must return. This
  /// object may be gone by then.
  [[nodiscard]] bool start(Job job, const stop_token& token, std::coroutine_handle<> caller);

 private:
  class Resumer;

  CoroutineScope scope_;
  std::shared_ptr<Resumer> resumer_;
};

template <class T>
class JobAwaiter {
 public:
  template <class B>
  JobAwaiter(const Context& context, B body, stop_token token, std::source_location where)
      : token_(std::move(token)),
        call_(context, where),
        job_(call_.scope().async(CoroutineStart::lazy, std::move(body), where)) {}

  [[nodiscard]] bool await_ready() const noexcept { return false; }
  bool await_suspend(std::coroutine_handle<> caller) { return call_.start(job_, token_, caller); }
  T await_resume() { return job_.take_completed(); }

 private:
  stop_token token_;
  ForeignCall call_;
  Deferred<T> job_;
};

/// It can be moved until it is awaited, as other libraries' combinators need.
template <class B>
class [[nodiscard("nothing happens without co_await")]] BodyAwaitable {
 public:
  BodyAwaitable(Context context, B body, stop_token token, std::source_location where)
      : context_(std::move(context)),
        body_(std::move(body)),
        token_(std::move(token)),
        where_(where) {}

  JobAwaiter<BodyResult<B>> operator co_await() {
    if (std::exchange(is_spent_, true)) throw_awaitable_spent();
    return JobAwaiter<BodyResult<B>>(context_, std::move(body_), token_, where_);
  }

 private:
  [[noreturn]] static void throw_awaitable_spent() {
    throw Misuse("what as_awaitable() gives can be awaited once; call it again");
  }

  Context context_;
  B body_;
  stop_token token_;
  std::source_location where_;
  bool is_spent_ = false;
};

}  // namespace detail

/// Lets another library's coroutine await `body`, such as a Task. When it is awaited, the body
/// starts as a root job in `context`; without a dispatcher there, on dispatchers::cpu(). The
/// co_await gives its value once it and its children have ended.
///
/// Cancellation: a stop that is requested of `token` cancels the job. The caller still waits for it
///   to end.
/// Threading: the caller resumes in a turn of that dispatcher, outside any galpi coroutine, unless
///   its own library moves it back. If the dispatcher runs the whole job inside the co_await, as
///   unconfined() can, the caller does not suspend.
/// Lifetime: the co_await owns the job, as a CoroutineScope would. Destroying the caller's frame
///   while it waits cancels the job, and blocks until that has ended. As with any awaitable, that
///   must not race with the resumption, so do it on the dispatcher's thread.
/// Throws: the job's error, or Abandoned if it was cancelled.
template <Body B>
[[nodiscard]] auto as_awaitable(Context context, B&& body, stop_token token = {},
                                std::source_location where = std::source_location::current()) {
  detail::check_awaited_bodies<B>();
  return detail::BodyAwaitable<std::decay_t<B>>(std::move(context), std::forward<B>(body),
                                                std::move(token), where);
}

/// The same for `job.await()`. The job stays its own scope's, so a stop, or the end of the caller's
/// frame, ends only the wait.
template <class T>
[[nodiscard]] auto as_awaitable(Context context, const Deferred<T>& job, stop_token token = {},
                                std::source_location where = std::source_location::current()) {
  return as_awaitable(std::move(context), job.await(), std::move(token), where);
}

using detail::refusals::as_awaitable;

/// Either of those, with an empty context.
template <class Work>
[[nodiscard]] auto as_awaitable(Work&& work, stop_token token = {},
                                std::source_location where = std::source_location::current()) {
  return as_awaitable(Context(), std::forward<Work>(work), std::move(token), where);
}

}  // namespace galpi
