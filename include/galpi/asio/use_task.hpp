#pragma once

#include <utility>

#include <boost/asio/async_result.hpp>
#include <boost/asio/bind_executor.hpp>

#include <galpi/asio/detail/operation.hpp>

namespace galpi {

/// The type of use_task.
struct UseTask {};

/// The completion token that turns an Asio or Beast operation into an Operation, as in
/// `co_await socket.async_read_some(buffer, use_task)`. It begins when it is awaited, and gives
/// nothing, its one value, or a tuple of several. To have the error returned, wrap the token in
/// Asio's as_tuple() or redirect_error().
///
/// Cancellation: checks first. Later it emits a terminal cancellation on the I/O object's executor,
///   and the caller unwinds once the operation has ended; its value or error code is lost. So an
///   operation that ignores cancellation, or whose context is stopped, keeps the caller waiting.
/// Threading: the operation begins on the caller's thread, and the caller resumes through its own
///   dispatcher, which may be any. Coroutines that share an I/O object must run on its executor.
/// Lifetime: the I/O object and the buffers must live until the wait has ended.
/// Throws: boost::system::system_error for a leading error code, or a leading exception_ptr itself.
///   Abandoned if the handler is destroyed uncalled, as happens when its context is destroyed.
inline constexpr UseTask use_task;

}  // namespace galpi

template <class R, class... Completion>
class boost::asio::async_result<galpi::UseTask, R(Completion...)> {
 public:
  using return_type = galpi::detail::AnyAsioOperation<galpi::detail::AsioOutcome<Completion...>>;

  template <class Initiation, class... Args>
  static auto initiate(Initiation&& initiation, galpi::UseTask /*token*/, Args&&... args) {
    return galpi::detail::make_asio_operation<Completion...>(std::forward<Initiation>(initiation),
                                                             std::forward<Args>(args)...);
  }
};

// Asio's own binder would hide the executor that cancellation has to go through.
template <class Bound, class R, class... Completion>
class boost::asio::async_result<boost::asio::executor_binder<galpi::UseTask, Bound>,
                                R(Completion...)> {
 public:
  using return_type = galpi::detail::AnyAsioOperation<galpi::detail::AsioOutcome<Completion...>>;

  template <class Initiation, class... Args>
  static auto initiate(Initiation&& initiation, const executor_binder<galpi::UseTask, Bound>& token,
                       Args&&... args) {
    auto bound = [initiation = std::forward<Initiation>(initiation),
                  executor = token.get_executor()](auto handler, auto... rest) mutable {
      const auto guarded = handler.executor_over(executor);
      std::move(initiation)(boost::asio::bind_executor(guarded, std::move(handler)),
                            std::move(rest)...);
    };
    return galpi::detail::make_asio_operation<Completion...>(std::move(bound),
                                                             std::forward<Args>(args)...);
  }
};
