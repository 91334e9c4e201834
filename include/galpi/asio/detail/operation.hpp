#pragma once

#include <exception>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include <boost/asio/associated_executor.hpp>
#include <boost/asio/system_executor.hpp>

#include <galpi/asio/detail/call.hpp>
#include <galpi/core/callback.hpp>
#include <galpi/core/errors.hpp>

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

/// The same after a leading error, which is thrown.
template <class... Values>
class AsioErrorAndValues : public AsioValues<Values...> {
 public:
  template <class Error, class... Args>
  void deliver(Error error, Args&&... args) {
    this->set_error(std::move(error));
    AsioValues<Values...>::deliver(std::forward<Args>(args)...);
  }
};

template <class... Args>
struct AsioOutcomeFor : std::type_identity<AsioValues<Args...>> {};
template <class... Values>
struct AsioOutcomeFor<boost::system::error_code, Values...>
    : std::type_identity<AsioErrorAndValues<Values...>> {};
template <class... Values>
struct AsioOutcomeFor<std::exception_ptr, Values...>
    : std::type_identity<AsioErrorAndValues<Values...>> {};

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

  template <class IoExecutor>
  [[nodiscard]] AsioCallExecutor<IoExecutor> executor_over(const IoExecutor& executor) const {
    // The system executor is what Asio offers when it has no I/O object at hand.
    if constexpr (!std::is_same_v<IoExecutor, boost::asio::system_executor>) {
      static_assert(std::is_constructible_v<boost::asio::any_io_executor, IoExecutor>,
                    "galpi: use_task needs an executor that fits any_io_executor. In place of "
                    "io_context::strand, use make_strand().");
      call_->note_executor(executor);
    }
    return {executor, call_};
  }

 private:
  Outcome* outcome_;    // Null once called or moved from.
  Ref<AsioCall> call_;  // A move copies it: some operations ask a moved handler for its executor.
};

/// An Asio operation that has not begun, as an Operation. `Start` takes the handler.
template <class Outcome, class Start>
class [[nodiscard("nothing happens without co_await")]] AsioOperation final : private Outcome {
 public:
  explicit AsioOperation(Start start) : start_(std::move(start)) {}

  /// For the conversion to an AnyAsioOperation.
  template <class OtherStart>
  AsioOperation(AsioOperation<Outcome, OtherStart>&& other) : start_(std::move(other.start_)) {}

  bool suspend(Caller caller) {
    return this->begin(
        caller, [this](const Ref<AsioCall>& call) { start_(AsioHandler<Outcome>(*this, call)); });
  }

  using Outcome::resume;

 private:
  template <class, class>
  friend class AsioOperation;

  Start start_;
};

template <class... Completion>
using AsioOutcome = typename AsioOutcomeFor<std::decay_t<Completion>...>::type;

/// For the few that name their result before they know its initiation, at the cost of an
/// allocation: Asio's redirect_error() and Beast's async_detect_ssl().
template <class Outcome>
using AnyAsioOperation = AsioOperation<Outcome, Callback<void(AsioHandler<Outcome>)>>;

/// The operation that calls `initiation(handler, args...)` when it is awaited.
template <class... Completion, class Initiation, class... Args>
auto make_asio_operation(Initiation initiation, Args... args) {
  using Outcome = AsioOutcome<Completion...>;
  auto start = [initiation = std::move(initiation),
                ... args = std::move(args)](AsioHandler<Outcome> handler) mutable {
    std::move(initiation)(std::move(handler), std::move(args)...);
  };
  return AsioOperation<Outcome, decltype(start)>(std::move(start));
}

}  // namespace galpi::detail

template <class Outcome, class IoExecutor>
struct boost::asio::associated_executor<galpi::detail::AsioHandler<Outcome>, IoExecutor> {
  using type = galpi::detail::AsioCallExecutor<IoExecutor>;

  static type get(const galpi::detail::AsioHandler<Outcome>& handler,
                  const IoExecutor& executor = IoExecutor()) noexcept {
    return handler.executor_over(executor);
  }
};
