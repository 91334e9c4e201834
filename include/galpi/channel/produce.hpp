#pragma once

#include <concepts>
#include <cstddef>
#include <optional>
#include <source_location>
#include <type_traits>
#include <utility>

#include <galpi/channel/channel.hpp>
#include <galpi/channel/detail/refusals.hpp>
#include <galpi/job/scope.hpp>

namespace galpi {

/// What the body of produce() is given: its Scope, and the channel to send to.
template <class T>
class ProducerScope : public Scope, public SendChannel<T> {
 public:
  ProducerScope(const Scope& scope, SendChannel<T> channel) noexcept
      : Scope(scope), SendChannel<T>(std::move(channel)) {}
};

namespace detail {

template <class T, class B>
class Producer {
 public:
  Producer(SendChannel<T> channel, B body) : channel_(std::move(channel)), body_(std::move(body)) {}
  Producer(Producer&& other) noexcept(std::is_nothrow_move_constructible_v<B>)
      : Producer(std::move(other.channel_), std::move(other.body_)) {}

  auto operator()(Scope& scope) {
    return invoke_as_task(body_, producer_.emplace(scope, std::move(channel_)));
  }

 private:
  SendChannel<T> channel_;
  std::optional<ProducerScope<T>> producer_;
  B body_;
};

}  // namespace detail

/// Launches `body(ProducerScope<T>&)` in `scope`, and gives the channel that it sends to:
/// `channel`, a new one of that capacity, or a rendezvous. The channel closes when the job
/// completes: with its error, which also fails `scope`, or with Abandoned if it was cancelled.
/// Cancelling the channel cancels the job.
///
/// Threading: callable from any thread.
template <class T, std::invocable<ProducerScope<T>&> B>
[[nodiscard]] ReceiveChannel<T> produce(
    Scope& scope, const Context& context, Channel<T> channel, B body,
    std::source_location where = std::source_location::current()) {
  const Job job = scope.launch(context, CoroutineStart::lazy,
                               detail::Producer<T, B>(channel, std::move(body)), where);
  handle_of(channel).state().tie_to_producer(job);
  job.start();
  return channel;
}

template <class T, std::invocable<ProducerScope<T>&> B>
[[nodiscard]] ReceiveChannel<T> produce(
    Scope& scope, const Context& context, std::size_t capacity, B body,
    std::source_location where = std::source_location::current()) {
  detail::refuse_negative(capacity, "the capacity given to produce");
  return produce<T>(scope, context, Channel<T>(capacity), std::move(body), where);
}

template <class T, std::invocable<ProducerScope<T>&> B>
[[nodiscard]] ReceiveChannel<T> produce(
    Scope& scope, const Context& context, B body,
    std::source_location where = std::source_location::current()) {
  return produce<T>(scope, context, 0, std::move(body), where);
}

template <class T, std::invocable<ProducerScope<T>&> B>
[[nodiscard]] ReceiveChannel<T> produce(
    Scope& scope, std::size_t capacity, B body,
    std::source_location where = std::source_location::current()) {
  return produce<T>(scope, {}, capacity, std::move(body), where);
}

template <class T, std::invocable<ProducerScope<T>&> B>
[[nodiscard]] ReceiveChannel<T> produce(
    Scope& scope, B body, std::source_location where = std::source_location::current()) {
  return produce<T>(scope, {}, 0, std::move(body), where);
}

using detail::refusals::produce;

}  // namespace galpi
