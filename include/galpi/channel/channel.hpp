#pragma once

#include <concepts>
#include <cstddef>
#include <exception>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <galpi/channel/buffer_overflow.hpp>
#include <galpi/channel/channel_status.hpp>
#include <galpi/channel/detail/consuming.hpp>
#include <galpi/channel/detail/operations.hpp>
#include <galpi/channel/detail/refusals.hpp>
#include <galpi/core/refused_uses.hpp>
#include <galpi/dispatch/run_blocking.hpp>

namespace galpi {

namespace detail {

/// What a Channel and its two views all are.
template <class T>
class ChannelHandle {
  static_assert(std::is_object_v<T> && std::is_move_constructible_v<T> && !std::is_const_v<T>,
                "galpi: a channel's elements must be movable values");

 public:
  using value_type = T;

  explicit ChannelHandle(Ref<ChannelState<T>> state) noexcept : state_(std::move(state)) {}

  [[nodiscard]] ChannelState<T>& state() const {
    if (!state_) [[unlikely]] {
      throw_empty_channel();
    }
    return *state_;
  }
  [[nodiscard]] Ref<ChannelState<T>> share() const { return Ref<ChannelState<T>>::share(&state()); }

 private:
  Ref<ChannelState<T>> state_;
};

/// The members of whatever can send. `Self` is a ChannelHandle.
template <class Self, class T>
class Sending : public refusals::SendRefusals<T> {
 public:
  /// Hands `element` to a waiting receiver or the buffer, suspending while neither can take it.
  /// Waiting senders are served in order of arrival.
  ///
  /// Cancellation: cancellable while it waits; the element then goes to on_undelivered. A caller
  ///   that is cancelled once the element has gone unwinds, though it was delivered. A call that
  ///   need not suspend checks only if the budget is spent.
  /// Lifetime: the channel lives until the call ends. If you keep the operation in a variable
  ///   before you await it, keep this handle too.
  /// Throws: ChannelClosed, the error given to close(), or Abandoned after cancel(). The element
  ///   then goes to on_undelivered.
  template <std::convertible_to<T> Element = T>
  [[nodiscard]] Send<T> send(Element&& element) const& {
    return Send<T>(state(), std::forward<Element>(element));
  }
  template <std::convertible_to<T> Element = T>
  [[nodiscard]] Send<T> send(Element&& element) const&& {
    return Send<T>(handle().share(), std::forward<Element>(element));
  }
  using detail::refusals::SendRefusals<T>::send;

  /// Sends if that needs no wait. `element` is moved from only if the channel takes it, which a
  /// full drop_latest channel does not, though it says `ok`.
  ///
  /// Throws: only what moving or copying the element throws.
  [[nodiscard]] ChannelStatus try_send(T&& element) const {
    ChannelRequest sender;
    sender.element = std::addressof(element);
    const Attempt attempt = state().send(sender);
    if (attempt == Attempt::would_wait) return ChannelStatus::would_wait;
    if (attempt != Attempt::refused) return ChannelStatus::ok;
    if (sender.refusal.is_of_move()) sender.refusal.raise();
    return ChannelStatus::closed;
  }
  [[nodiscard]] ChannelStatus try_send(const T& element) const { return try_send(T(element)); }

  /// send() for a plain thread. It waits as run_blocking does.
  void send_blocking(T element) const {
    if (!state().drops() && try_send(std::move(element)) == ChannelStatus::ok) return;
    try {
      run_blocking(send(std::move(element)));  // NOLINT(bugprone-use-after-move): it was not taken
    } catch (const Abandoned&) {
      throw_if_cancelled_too();  // The caller may be a producer's plain body.
      throw;
    }
  }

  /// Refuses new elements. Those in the buffer and with waiting senders can still be received;
  /// then receivers get `error`, or without one, the end. Returns true if the channel was open.
  bool close(std::exception_ptr error = nullptr) const {
    return state().close(error ? Refusal::of_error(std::move(error))
                               : Refusal(Refusal::Kind::closed));
  }

  /// Calls `handler(how)` inside the first close() or cancel(), or at once if that has happened.
  /// `how` is a success after a plain close. What it throws is reported as unhandled.
  void invoke_on_close(Callback<void(const Result<>&)> handler) const {
    state().invoke_on_close(std::move(handler));
  }

  [[nodiscard]] bool is_closed_for_send() const { return state().is_closed(); }

  /// As on the receiving side.
  [[nodiscard]] std::size_t size() const { return state().size(); }

 private:
  [[nodiscard]] const ChannelHandle<T>& handle() const {
    return handle_of(static_cast<const Self&>(*this));
  }
  [[nodiscard]] ChannelState<T>& state() const { return handle().state(); }
};

/// The members of whatever can receive.
template <class Self, class T>
class Receiving : public PulledByNext {
 public:
  /// Takes the oldest element, suspending while there is none. Waiting receivers are served in
  /// order of arrival.
  ///
  /// Cancellation: cancellable and prompt; an element that was already handed over goes to
  ///   on_undelivered, or without one, back to the front of the channel. So does one that a builder
  ///   cannot pass on, if this ReturnableOperation is its body. A call that need not suspend
  ///   checks only if the budget is spent.
  /// Lifetime: as send().
  /// Throws: once closed and drained, ChannelClosed or the error given to close(); Abandoned after
  ///   cancel().
  [[nodiscard]] auto receive() const& { return Receive<T, AtEnd::error>(state()); }
  [[nodiscard]] auto receive() const&& { return Receive<T, AtEnd::error>(handle().share()); }

  /// As receive(), but gives a std::optional that is empty in place of ChannelClosed:
  /// `while (auto element = co_await channel.next())`.
  [[nodiscard]] auto next() const& { return Receive<T, AtEnd::nothing>(state()); }
  [[nodiscard]] auto next() const&& { return Receive<T, AtEnd::nothing>(handle().share()); }

  /// As receive(), but however the channel has ended, gives a ChannelResult that says so.
  ///
  /// Throws: only what moving the element throws.
  [[nodiscard]] auto receive_catching() const& { return Receive<T, AtEnd::result>(state()); }
  [[nodiscard]] auto receive_catching() const&& {
    return Receive<T, AtEnd::result>(handle().share());
  }

  /// Runs `body()`, which may suspend, and gives its result. However that ends, it then calls
  /// cancel(), so that no producer is left waiting. Use it where there is just one receiver.
  /// The reason is that of the caller's cancellation, or the text of the body's error.
  ///
  /// Lifetime: the task keeps the channel and `body`.
  template <class B>
    requires std::invocable<std::decay_t<B>&>
  Task<CallResult<std::decay_t<B>>> consume(B&& body) const {
    check_awaited_bodies<B>();
    return consume_by<T, std::decay_t<B>>(handle().share(), std::forward<B>(body));
  }

  /// Calls `action(element)`, which may suspend, for each element until the channel is closed.
  /// It ends as consume() does.
  ///
  /// Cancellation: as next().
  /// Throws: what next() or `action` throws.
  template <class F>
  Task<> consume_each(F&& action) const {
    static_assert(std::invocable<std::decay_t<F>&, T>,
                  "galpi: consume_each needs a callable that takes the channel's element");
    check_awaited_bodies<F>();
    return consume_each_by<T, std::decay_t<F>>(handle().share(), std::forward<F>(action));
  }

  /// Gives all the elements once the channel is closed, as by consume_each().
  Task<std::vector<T>> to_vector() const { return consume_all<T>(handle().share()); }

  /// Takes an element if that needs no wait.
  ///
  /// Throws: only what moving the element throws.
  [[nodiscard]] ChannelResult<T> try_receive() const {
    ChannelResult<T> result;
    ChannelRequest receiver;
    receiver.element = static_cast<std::optional<T>*>(&result);
    const Attempt attempt = state().receive(receiver);
    if (receiver.refusal.is_of_move()) receiver.refusal.raise();
    if (attempt == Attempt::moved) result.status = ChannelStatus::ok;
    if (attempt == Attempt::refused) {
      result.status = ChannelStatus::closed;
      result.error = receiver.refusal.as_error();
    }
    return result;
  }

  /// Closes the channel, and gives the elements of its buffer and its waiting senders to
  /// on_undelivered, newest first. Unless it was closed before, both sides then get Abandoned.
  void cancel() const { state().cancel(); }
  /// The same, with a reason that Abandoned shows and that its producer is cancelled with.
  void cancel(std::string_view reason) const { state().cancel(reason); }

  /// Closed, with no element left.
  [[nodiscard]] bool is_closed_for_receive() const { return state().is_drained(); }

  /// Open, with no element in its buffer and no waiting sender, so that receive() would suspend.
  [[nodiscard]] bool is_empty() const { return state().is_open_and_empty(); }

  /// How many elements it holds at this moment, with those that have come back. Those of waiting
  /// senders do not count, so it can be 0 while is_empty() is false.
  [[nodiscard]] std::size_t size() const { return state().size(); }

 private:
  [[nodiscard]] const ChannelHandle<T>& handle() const {
    return handle_of(static_cast<const Self&>(*this));
  }
  [[nodiscard]] ChannelState<T>& state() const { return handle().state(); }
};

}  // namespace detail

/// A queue between coroutines: a copyable handle, for any number of senders and receivers. Elements
/// may be move-only, and need no default constructor.
///
/// Each element that is sent is received once, or goes to `on_undelivered` once: when it is
/// dropped, when its send or receive is cancelled or refused, or when the channel is cancelled or
/// destroyed. That handler runs on whichever thread finds this out, and what it throws is reported
/// as unhandled. If moving an element throws, those who were passing it get the error, and the
/// channel goes on.
///
/// Without a handler, an element that its receiver never passed on comes back: to a waiting
/// receiver, or to the front, in its old order and beyond the capacity if need be. A closed channel
/// takes it too, and a cancelled one discards it. For drop_oldest it is the oldest.
///
/// Threading: every member is callable from any thread. A waiter resumes on its own dispatcher.
template <class T>
class Channel : public detail::Sending<Channel<T>, T>, public detail::Receiving<Channel<T>, T> {
 public:
  using value_type = T;
  using UndeliveredHandler = detail::Callback<void(T&&)>;
  using detail::Receiving<Channel, T>::size;

  /// A rendezvous: a sender waits for its receiver.
  Channel() : Channel(0) {}

  /// A buffer for `capacity` elements, which may be 0 or `unlimited`. Its memory follows what it
  /// holds. With a drop policy, sending never waits, and the capacity is at least 1.
  explicit Channel(std::size_t capacity, BufferOverflow overflow = BufferOverflow::suspend,
                   UndeliveredHandler on_undelivered = {})
      : handle_(detail::Ref<detail::ChannelState<T>>::adopt(
            new detail::ChannelState<T>(capacity, overflow, std::move(on_undelivered)))) {}

  /// Throws: Misuse if `capacity` is negative.
  template <std::signed_integral Count>
  explicit Channel(Count capacity, BufferOverflow overflow = BufferOverflow::suspend,
                   UndeliveredHandler on_undelivered = {})
      : Channel(static_cast<std::size_t>(capacity), overflow, std::move(on_undelivered)) {
    if (capacity < 0) detail::throw_negative_capacity();
  }

  /// Keeps only the newest element.
  [[nodiscard]] static Channel conflated(UndeliveredHandler on_undelivered = {}) {
    return Channel(1, BufferOverflow::drop_oldest, std::move(on_undelivered));
  }

 private:
  friend const detail::ChannelHandle<T>& handle_of(const Channel& channel) {
    return channel.handle_;
  }

  detail::ChannelHandle<T> handle_;
};

/// A copyable handle that can only send to a Channel, and close it.
template <class T>
class SendChannel : public detail::Sending<SendChannel<T>, T> {
 public:
  using value_type = T;

  SendChannel(const Channel<T>& channel) : handle_(handle_of(channel)) {}

 private:
  friend const detail::ChannelHandle<T>& handle_of(const SendChannel& view) { return view.handle_; }

  detail::ChannelHandle<T> handle_;
};

/// A copyable handle that can only receive from a Channel, and cancel it.
template <class T>
class ReceiveChannel : public detail::Receiving<ReceiveChannel<T>, T> {
 public:
  using value_type = T;

  ReceiveChannel(const Channel<T>& channel) : handle_(handle_of(channel)) {}

 private:
  friend const detail::ChannelHandle<T>& handle_of(const ReceiveChannel& view) {
    return view.handle_;
  }

  detail::ChannelHandle<T> handle_;
};

}  // namespace galpi
