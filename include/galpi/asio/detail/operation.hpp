#pragma once

#include <exception>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include <boost/asio/associated_executor.hpp>
#include <boost/asio/bind_executor.hpp>
#include <boost/asio/system_executor.hpp>

#include <galpi/asio/detail/call.hpp>
#include <galpi/core/callback.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/platform/asio_disposition.hpp>

namespace galpi::detail {

/// Keeps what an operation completes with, and gives none, one, or a tuple of several.
template <class... Values>
class AsioValues : public AsioWait {
 public:
  template <class... Args>
  void deliver(Args&&... args) {
    values_.emplace(std::forward<Args>(args)...);
  }

  auto resume() {
    throw_unless_succeeded(values_.has_value());
    if constexpr (sizeof...(Values) == 1) {
      return std::get<0>(std::move(*values_));
    } else if constexpr (sizeof...(Values) > 1) {
      return std::move(*values_);
    }
  }

 private:
  std::optional<std::tuple<Values...>> values_;
};

template <class T>
concept AsioPlainError =
    std::is_same_v<T, boost::system::error_code> || std::is_same_v<T, std::exception_ptr>;

/// The same after a leading error, which is thrown.
template <class Error, class... Values>
class AsioErrorAndValues : public AsioValues<Values...> {
 public:
  template <class... Args>
  void deliver(Error error, Args&&... args) {
    if constexpr (AsioPlainError<Error>) {
      this->set_error(std::move(error));
    } else {
      this->set_error(error_of_disposition(std::move(error)));
    }
    AsioValues<Values...>::deliver(std::forward<Args>(args)...);
  }
};

template <class... Args>
struct AsioOutcomeFor : std::type_identity<AsioValues<Args...>> {};
template <class Error, class... Values>
  requires AsioPlainError<Error> || AsioDisposition<Error>
struct AsioOutcomeFor<Error, Values...> : std::type_identity<AsioErrorAndValues<Error, Values...>> {
};

/// What Asio offers a handler when it has no I/O object at hand. The default depends on its
/// version.
template <class E>
concept AsioPlaceholderExecutor = std::is_same_v<E, boost::asio::system_executor> ||
                                  std::is_same_v<E, boost::asio::associated_executor_t<void (*)()>>;

/// The executor of a handler to which an operation offers `Offered`.
template <class Offered>
using AsioHandlerExecutor = AsioCallExecutor<
    std::conditional_t<AsioPlaceholderExecutor<Offered>, AsioCallersExecutor, Offered>>;

template <class E>
inline constexpr bool is_asio_call_executor = false;
template <class Inner>
inline constexpr bool is_asio_call_executor<AsioCallExecutor<Inner>> = true;

/// A handler of use_task, inside any number of adapters and composed operations.
template <class Handler>
concept WrapsAsioHandler = is_asio_call_executor<
    boost::asio::associated_executor_t<Handler, boost::asio::any_io_executor>>;

/// The completion handler. Being called and being destroyed both end the wait.
template <class Outcome>
class AsioHandler {
 public:
  using cancellation_slot_type = boost::asio::cancellation_slot;

  AsioHandler(Outcome& outcome, Ref<AsioCall> call) noexcept
      : outcome_(&outcome), call_(std::move(call)) {}
  AsioHandler(AsioHandler&& other) noexcept
      // NOLINTNEXTLINE(performance-move-constructor-init): see call_
      : outcome_(std::exchange(other.outcome_, nullptr)), call_(other.call_) {}
  AsioHandler& operator=(AsioHandler&&) = delete;
  ~AsioHandler() {
    if (outcome_) call_->drop();
  }

  template <class... Args>
  void operator()(Args&&... args) {
    Outcome* const outcome = std::exchange(outcome_, nullptr);
    if (!outcome) abort_on_misuse("an Asio operation called its handler twice, or after a move");
    const AsioCall::Section section(*call_);
    try {
      outcome->deliver(std::forward<Args>(args)...);
    } catch (...) {
      outcome->set_error(current_error());
    }
    call_->end();
  }

  [[nodiscard]] cancellation_slot_type get_cancellation_slot() const noexcept {
    return call_->slot();
  }

  template <class Offered>
  [[nodiscard]] AsioHandlerExecutor<Offered> executor_over(const Offered& executor) const {
    if constexpr (AsioPlaceholderExecutor<Offered>) {
      return {AsioCallersExecutor(call_), call_};
    } else {
      static_assert(std::is_constructible_v<boost::asio::any_io_executor, Offered> ||
                        std::is_constructible_v<boost::asio::any_completion_executor, Offered>,
                    "galpi: use_task needs an executor that fits any_io_executor. In place of "
                    "io_context::strand, use make_strand().");
      call_->note_executor(executor);
      return {executor, call_};
    }
  }

 private:
  Outcome* outcome_;    // Null once called or moved from.
  Ref<AsioCall> call_;  // A move copies it: some operations ask a moved handler for its executor.
};

/// An Asio operation that has not begun, as an Operation. As with an asio::awaitable, its type
/// depends only on what it gives: Asio and its users name that type before they have an initiation.
template <class Outcome>
class [[nodiscard("nothing happens without co_await")]] AsioOperation final : private Outcome {
 public:
  using Start = Callback<void(AsioHandler<Outcome>)>;

  explicit AsioOperation(Start start) noexcept : start_(std::move(start)) {}

  bool suspend(Caller caller) {
    return this->begin(
        caller, [this](const Ref<AsioCall>& call) { start_(AsioHandler<Outcome>(*this, call)); });
  }

  using Outcome::resume;

 private:
  Start start_;
};

template <class... Completion>
using AsioOutcome = typename AsioOutcomeFor<std::decay_t<Completion>...>::type;

/// The operation that calls `initiation(handler, args...)` when it is awaited.
template <class Outcome, class Initiation, class... Args>
AsioOperation<Outcome> make_asio_operation(Initiation initiation, Args... args) {
  return AsioOperation<Outcome>([initiation = std::move(initiation),
                                 ... args = std::move(args)](AsioHandler<Outcome> handler) mutable {
    std::move(initiation)(std::move(handler), std::move(args)...);
  });
}

}  // namespace galpi::detail

template <class Outcome, class Offered>
struct boost::asio::associated_executor<galpi::detail::AsioHandler<Outcome>, Offered> {
  using type = galpi::detail::AsioHandlerExecutor<Offered>;

  static type get(const galpi::detail::AsioHandler<Outcome>& handler,
                  const Offered& executor = Offered()) noexcept {
    return handler.executor_over(executor);
  }
};

// Asio's own rule for a binder would hide the executor that cancellation has to go through.
template <galpi::detail::WrapsAsioHandler Handler, class Bound, class Offered>
  requires std::is_constructible_v<boost::asio::any_io_executor, Bound>
struct boost::asio::associated_executor<boost::asio::executor_binder<Handler, Bound>, Offered> {
  using type = associated_executor_t<Handler, Bound>;

  static type get(const executor_binder<Handler, Bound>& binder,
                  const Offered& /*executor*/ = Offered()) noexcept {
    return boost::asio::get_associated_executor(binder.get(), binder.get_executor());
  }
};
