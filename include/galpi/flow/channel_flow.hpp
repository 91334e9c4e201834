#pragma once

#include <concepts>
#include <cstddef>
#include <exception>
#include <source_location>
#include <utility>

#include <galpi/flow/detail/channel_source.hpp>
#include <galpi/flow/detail/context_change.hpp>
#include <galpi/flow/detail/refusals.hpp>
#include <galpi/job/cancellable_continuation.hpp>
#include <galpi/job/try_finally.hpp>
#include <galpi/platform/compiler.hpp>

// Flows that pass through a channel. The producer is a child of a scope that also holds the
// downstream: an error on either side cancels the other at once, and what is buffered is lost.
// buffer, conflate and flow_on adjust the channel that comes just before them, if there is one.

namespace galpi {

namespace detail {

[[nodiscard]] GALPI_API std::exception_ptr callback_flow_left_open();

template <class T, class B>
Task<> run_callback_flow(const B& body, ProducerScope<T>& out) {
  co_await invoke_action(body, out);
  if (out.is_closed_for_send()) co_return;
  const std::exception_ptr error = callback_flow_left_open();
  out.close(error);  // So that the callback learns the cause too.
  std::rethrow_exception(error);
}

template <class T>
Task<> closing_of(SendChannel<T> channel) {
  const auto listen = [&](const CancellableContinuation<void>& closed) {
    channel.invoke_on_close([closed](const Result<>& /*how*/) { closed.resume(); });
  };
  const Result<> outcome = co_await outcome_of(suspend_cancellable_coroutine<void>(listen));
  // The cleanup may wait for a callback, which must then not be waiting for room.
  if (outcome.is_cancelled()) handle_of(channel).state().turn_away_waiting_senders();
  co_await unwrap(outcome);
}

}  // namespace detail

/// What `channel` gives, until it is closed. Several collectors share the elements, and none of
/// them cancels the channel.
template <class T>
[[nodiscard]] auto as_flow(ReceiveChannel<T> channel) {
  return detail::ChannelReader<T>::of(std::move(channel), /*consumes=*/false);
}
template <class T>
[[nodiscard]] auto as_flow(Channel<T> channel) {
  return as_flow(ReceiveChannel<T>(channel));
}

/// What `channel` gives, for one collection, which cancels the channel when it ends in any way.
///
/// Throws: Misuse from a second collection.
template <class T>
[[nodiscard]] Flow<T> consume_as_flow(ReceiveChannel<T> channel) {
  return detail::ChannelReader<T>::of(std::move(channel), /*consumes=*/true);
}
template <class T>
[[nodiscard]] Flow<T> consume_as_flow(Channel<T> channel) {
  return consume_as_flow(ReceiveChannel<T>(channel));
}

/// A cold flow whose `body(ProducerScope<T>&)` may send from any coroutine or thread, into a buffer
/// of 64. It completes when the body and its children have ended. Closing the channel ends it
/// sooner: the collector takes what is buffered, and then cancels them and waits for them.
template <class T, class B>
[[nodiscard]] Flow<T> channel_flow(B body) {
  static_assert(std::invocable<const B&, ProducerScope<T>&>,
                "galpi: channel_flow<T> needs a callable (ProducerScope<T>&) that is not mutable");
  auto start = [body = std::move(body)](ProducerScope<T>& out) -> Task<> {
    co_await detail::invoke_action(body, out);
  };
  return detail::ChannelSource<T>::running(detail::ProducerKind::builder, std::move(start));
}

/// A channel_flow for a callback API: the body registers a callback that holds a SendChannel<T>,
/// and ends in await_close().
///
/// Cancellation: when the collection stops early, the channel is cancelled, so a callback that
///   waits in send_blocking() gets Abandoned.
/// Throws: Misuse, when collected, if the body returns while the channel is open.
template <class T, class B>
[[nodiscard]] Flow<T> callback_flow(B body) {
  static_assert(std::invocable<const B&, ProducerScope<T>&>,
                "galpi: callback_flow<T> needs a callable (ProducerScope<T>&) that is not mutable");
  auto start = [body = std::move(body)](ProducerScope<T>& out) {
    return detail::run_callback_flow(body, out);
  };
  return detail::ChannelSource<T>::running(detail::ProducerKind::builder, std::move(start));
}

/// Suspends until the channel is closed or the producer is cancelled, and either way runs
/// `cleanup`, as try_finally does.
template <class T, Body C>
Task<> await_close(ProducerScope<T>& producer, C&& cleanup) {
  return try_finally(detail::closing_of<T>(producer), std::forward<C>(cleanup));
}

/// The same, with nothing to clean up.
template <class T>
Task<> await_close(ProducerScope<T>& producer) {
  return detail::closing_of<T>(producer);
}

namespace flows {

/// Runs the upstream in a coroutine of its own, up to `capacity` elements ahead. That may be 0 or
/// `unlimited`, and is 64 unless an adjacent buffer states one. Stated capacities add up; a buffer
/// that drops elements replaces those before it.
inline auto buffer(std::size_t capacity = detail::default_flow_buffer,
                   BufferOverflow overflow = BufferOverflow::suspend) {
  if (capacity != detail::default_flow_buffer) {
    detail::refuse_negative(capacity, "the capacity given to flows::buffer");
  }
  return detail::Pipeable([capacity, overflow]<class Up>(Up upstream) {
    return detail::ChannelSource<FlowElement<Up>>::around(
        std::move(upstream), {.capacity = capacity, .overflow = overflow});
  });
}

/// Never holds the upstream, and gives the downstream the newest element whenever it is free.
inline auto conflate() { return buffer(0, BufferOverflow::drop_oldest); }

/// Runs the upstream with `context` added to the collector's, and leaves the downstream where it
/// is. A change of dispatcher puts a buffer between them, of 64 unless an adjacent buffer() says
/// otherwise. A hot flow runs no code, so on one this does nothing.
inline auto flow_on(Context context) {
  return detail::Pipeable([context = std::move(context)]<class Up>(Up upstream) {
    using T = FlowElement<Up>;
    return detail::ChannelSource<T>::around(std::move(upstream), {.context = context},
                                            detail::feed_in_context<T>);
  });
}

/// A terminal: collects the flow in a new child of `scope`, and gives a ReceiveChannel as produce()
/// does. It has a buffer of 64, unless a buffer() just before says otherwise. The flow of a channel
/// gives that very channel.
inline auto produce_in(Scope& scope, std::source_location where = std::source_location::current()) {
  return detail::Pipeable([&scope, where]<class Up>(Up upstream) {
    return detail::ChannelSource<FlowElement<Up>>::produce(std::move(upstream), scope, where);
  });
}

}  // namespace flows
using detail::refusals::callback_flow;
using detail::refusals::channel_flow;

}  // namespace galpi
