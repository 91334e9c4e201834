#pragma once

#include <exception>
#include <source_location>
#include <tuple>
#include <type_traits>
#include <utility>

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/associated_cancellation_slot.hpp>
#include <boost/asio/async_result.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>

#include <galpi/asio/detail/refusals.hpp>
#include <galpi/core/callback.hpp>
#include <galpi/core/dropped_work.hpp>
#include <galpi/job/scope.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/same_boost.hpp>

namespace galpi {

namespace detail {

/// Calls `launch`, which starts a job in a new root scope and returns what is to be called once
/// that scope has completed. If the context goes first, that is only destroyed.
GALPI_API void run_as_root(const boost::asio::any_io_executor& executor, const Context& context,
                           const Callback<Callback<void()>(Scope&)>& launch,
                           std::source_location where);

[[nodiscard]] GALPI_API std::exception_ptr operation_aborted_error();

template <class T>
struct RunSignature : std::type_identity<void(std::exception_ptr, T)> {};
template <>
struct RunSignature<void> : std::type_identity<void(std::exception_ptr)> {};

/// The handler's arguments for a job that has completed.
template <class T>
auto completion_of(const Deferred<T>& job) {
  using Values = std::conditional_t<std::is_void_v<T>, std::tuple<>, std::tuple<T>>;
  const auto with = [](std::exception_ptr error, Values values) {
    return std::tuple_cat(std::tuple(std::move(error)), std::move(values));
  };
  if (job.outcome()->is_cancelled()) return with(operation_aborted_error(), {});
  try {
    if constexpr (std::is_void_v<T>) {
      job.take_completed();
      return with(nullptr, {});
    } else {
      return with(nullptr, Values(job.take_completed()));
    }
  } catch (...) {
    return with(current_error(), {});
  }
}

/// Hands a job's result to a handler, and counts as work for both executors until then.
template <class T, class Handler, bool Detached>
class RunCompletion {
 public:
  RunCompletion(const boost::asio::any_io_executor& executor, Deferred<T> job, Handler handler)
      : job_work_(executor),
        handler_work_(boost::asio::get_associated_executor(handler, executor)),
        job_(std::move(job)),
        handler_(std::move(handler)) {
    auto slot = boost::asio::get_associated_cancellation_slot(handler_);
    if (!slot.is_connected()) return;
    slot.assign([target = Job(job_)](boost::asio::cancellation_type type) {
      const auto terminal = boost::asio::cancellation_type::terminal;
      if ((type & terminal) == terminal) target.cancel();
    });
  }

  void operator()() {
    // An error that is left unread is reported as unhandled.
    if constexpr (!Detached) {
      const boost::asio::any_io_executor executor = job_work_.get_executor();
      boost::asio::post(executor, [self = std::move(*this)]() mutable { self.hand_over(); });
    }
  }

 private:
  void hand_over() {
    boost::asio::dispatch(handler_work_.get_executor(),
                          [job = std::move(job_), handler = std::move(handler_)]() mutable {
                            boost::asio::get_associated_cancellation_slot(handler).clear();
                            std::apply(std::move(handler), completion_of(job));
                          });
  }

  boost::asio::executor_work_guard<boost::asio::any_io_executor> job_work_;
  boost::asio::executor_work_guard<
      boost::asio::associated_executor_t<Handler, boost::asio::any_io_executor>>
      handler_work_;
  Deferred<T> job_;
  Handler handler_;
};

template <bool Detached>
class InitiateRun {
 public:
  using executor_type = boost::asio::any_io_executor;

  InitiateRun(executor_type executor, Context context, std::source_location where)
      : executor_(std::move(executor)), context_(std::move(context)), where_(where) {}

  [[nodiscard]] const executor_type& get_executor() const noexcept { return executor_; }

  template <class Handler, class B>
  void operator()(Handler handler, B body) const {
    using Completion = decltype(completion_of(std::declval<Deferred<BodyResult<B>>>()));
    refuse_suspending_callback<decltype(std::apply(std::move(handler),
                                                   std::declval<Completion>()))>();
    if constexpr (Detached) refuse_discarded_work<BodyResult<B>>();
    const auto launch = [&](Scope& root) -> Callback<void()> {
      return RunCompletion<BodyResult<B>, Handler, Detached>(
          executor_, root.async(CoroutineStart::lazy, std::move(body), where_), std::move(handler));
    };
    run_as_root(executor_, context_, launch, where_);
  }

 private:
  executor_type executor_;
  Context context_;
  std::source_location where_;
};

}  // namespace detail

/// Runs `body` as a root job, as an Asio operation with any completion token: galpi's co_spawn.
/// With use_awaitable, it is how an asio::awaitable awaits a Task. The job runs on
/// asio_dispatcher(executor) unless `context` has a dispatcher, and counts as the executor's work.
///
/// It completes with `(std::exception_ptr, T)`, or without the T if that is void. With
/// asio::detached, an error is reported as unhandled.
///
/// Cancellation: a terminal cancellation cancels the job. The error of a cancelled job is a
///   system_error with operation_aborted.
/// Threading: callable from any thread.
/// Lifetime: destroying the executor's context cancels the job, waits until it has unwound, and
///   then destroys the handler.
template <Body B, class Token>
auto async_run(const boost::asio::any_io_executor& executor, Context context, B&& body,
               Token&& token, std::source_location where = std::source_location::current()) {
  using T = BodyResult<B>;
  static_assert(std::is_void_v<T> || std::is_default_constructible_v<T>,
                "galpi: Asio passes a value even beside an error, so async_run needs a result that "
                "can be default-constructed. Return a std::optional.");
  constexpr bool detached = std::is_same_v<std::decay_t<Token>, boost::asio::detached_t>;
  return boost::asio::async_initiate<Token, typename detail::RunSignature<T>::type>(
      detail::InitiateRun<detached>(executor, std::move(context), where), token,
      std::forward<B>(body));
}

template <Body B, class Token>
auto async_run(const boost::asio::any_io_executor& executor, B&& body, Token&& token,
               std::source_location where = std::source_location::current()) {
  return async_run(executor, Context(), std::forward<B>(body), std::forward<Token>(token), where);
}

using detail::refusals::async_run;

}  // namespace galpi
