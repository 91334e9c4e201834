#pragma once

#include <atomic>
#include <memory>
#include <thread>

#include <boost/asio/any_io_executor.hpp>

#include <galpi/core/blocked_thread.hpp>

// Running an Asio context from inside one of its handlers, for a thread that is blocked on a job.
// Asio has no way to run only some handlers. Those of galpi's dispatchers step aside, so that no
// coroutine runs; the application's own run as they come.

namespace galpi::detail {

/// True if the calling thread is one of those that are running the context of `executor`.
[[nodiscard]] bool runs_context_of(const boost::asio::any_io_executor& executor) noexcept;

/// True if the calling code may do what a handler of `executor` may.
[[nodiscard]] bool runs_inside(const boost::asio::any_io_executor& executor) noexcept;

/// True if it belongs to an io_context that is stopped.
[[nodiscard]] bool is_stopped(const boost::asio::any_io_executor& executor) noexcept;

/// True if that is so, and the calling thread ran it last, or none has for a while.
[[nodiscard]] bool is_abandoned(const boost::asio::any_io_executor& executor) noexcept;

[[nodiscard]] bool is_strand(const boost::asio::any_io_executor& executor) noexcept;

/// True if a thread that is blocked for `cause` may call poll_context_of().
[[nodiscard]] bool can_poll_context_of(const boost::asio::any_io_executor& executor,
                                       BlockingCause cause) noexcept;

/// Runs ready handlers of the context of `executor`, until there are none or `thread` has news.
void poll_context_of(const boost::asio::any_io_executor& executor, BlockedThread& thread) noexcept;

/// Whoever posts handlers that run coroutines.
class TurnPoster {
 public:
  /// Posts one such handler, which calls take_up_turns() if it runs its coroutine. Returns false if
  /// it no longer can.
  virtual bool post_turn_again() = 0;

 protected:
  ~TurnPoster() = default;
};

/// True if the calling thread is in such a poll of `context`.
[[nodiscard]] bool is_polling(const boost::asio::execution_context& context) noexcept;

/// For a handler that finds itself in such a poll. `poster` is asked for another one later.
void put_off_turn(boost::asio::execution_context& context, std::shared_ptr<TurnPoster> poster);

/// Has the next turn that was put off posted again. One at a time, so that a blocked thread that
/// polls does not meet them all again.
void take_up_turns(boost::asio::execution_context& context);

/// The thread on which a context has last given a coroutine its turn.
using LastRunner = std::atomic<std::thread::id>;

/// Lets `context` say that it is shutting down, after which it is not polled.
[[nodiscard]] LastRunner& prepare_for_polls(boost::asio::execution_context& context);

}  // namespace galpi::detail
