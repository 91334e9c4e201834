#pragma once

#include <type_traits>
#include <utility>

#include <boost/asio/async_result.hpp>
#include <boost/asio/bind_executor.hpp>

#include <galpi/asio/detail/operation.hpp>

namespace galpi {

/// The type of use_task.
struct UseTask {
  /// An executor whose I/O objects take use_task when an operation is given no token.
  template <class Inner>
  struct executor_with_default : Inner {  // NOLINT(readability-identifier-naming): Asio's name
    using default_completion_token_type = UseTask;

    template <class Other>
      requires(!std::is_same_v<Other, executor_with_default> && std::is_convertible_v<Other, Inner>)
    executor_with_default(const Other& executor) noexcept : Inner(executor) {}
  };

  /// The I/O object's type with such an executor, as in `UseTask::as_default_on_t<tcp::socket>`.
  template <class IoObject>
  using as_default_on_t = typename IoObject::template rebind_executor<
      executor_with_default<typename IoObject::executor_type>>::other;

  /// Converts an I/O object to that type.
  template <class IoObject>
  [[nodiscard]] static as_default_on_t<std::decay_t<IoObject>> as_default_on(IoObject&& object) {
    return as_default_on_t<std::decay_t<IoObject>>(std::forward<IoObject>(object));
  }
};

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

// Asio asks for the type of initiate() with arguments that it will never pass, so that must not be
// deduced from its body.
template <class R, class... Completion>
class boost::asio::async_result<galpi::UseTask, R(Completion...)> {
  using Outcome = galpi::detail::AsioOutcome<Completion...>;

 public:
  using return_type = galpi::detail::AsioOperation<Outcome>;

  template <class Initiation, class... Args>
  static return_type initiate(Initiation initiation, galpi::UseTask /*token*/, Args... args) {
    return galpi::detail::make_asio_operation<Outcome>(std::move(initiation), std::move(args)...);
  }
};

// Cancellation goes through the bound executor, even if the operation never asks for that.
template <class Bound, class R, class... Completion>
class boost::asio::async_result<boost::asio::executor_binder<galpi::UseTask, Bound>,
                                R(Completion...)> {
  using Outcome = galpi::detail::AsioOutcome<Completion...>;

 public:
  using return_type = galpi::detail::AsioOperation<Outcome>;

  template <class Initiation, class... Args>
  static return_type initiate(Initiation initiation,
                              const executor_binder<galpi::UseTask, Bound>& token, Args... args) {
    auto bound = [initiation = std::move(initiation), executor = token.get_executor()](
                     auto handler, auto... rest) mutable {
      static_cast<void>(handler.executor_over(executor));
      std::move(initiation)(boost::asio::bind_executor(executor, std::move(handler)),
                            std::move(rest)...);
    };
    return galpi::detail::make_asio_operation<Outcome>(std::move(bound), std::move(args)...);
  }
};
