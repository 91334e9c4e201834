#pragma once

#include <cstdint>
#include <optional>
#include <source_location>
#include <utility>

#include <galpi/flow/detail/buffering.hpp>
#include <galpi/flow/detail/channel_reader.hpp>
#include <galpi/flow/detail/producer.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

enum class ProducerKind : std::uint8_t {
  operation,  ///< It sends through a SendSink, and begins even if it is cancelled first.
  merge,      ///< The same, but it makes a check before it begins.
  builder,    ///< It is the user's body, which may hand the channel to any code.
};

/// What a ChannelSource runs, whatever its buffering.
template <class T>
class ProducerBody : public SharedFlowPart {
 public:
  virtual Task<> run(ProducerScope<T>& out) const = 0;
  /// Null unless it only passes on this flow, which can then do without the channel.
  [[nodiscard]] virtual const Flow<T>* passed_on() const noexcept { return nullptr; }
};

template <class T, class B>
class HeldProducerBody final : public ProducerBody<T> {
 public:
  explicit HeldProducerBody(B&& body) : body_(std::move(body)) {}

  Task<> run(ProducerScope<T>& out) const override { return body_(out); }

 private:
  B body_;
};

template <class T>
class PassingProducerBody final : public ProducerBody<T> {
 public:
  explicit PassingProducerBody(Flow<T> upstream) noexcept : upstream_(std::move(upstream)) {}

  Task<> run(ProducerScope<T>& out) const override { return upstream_.feed(SendSink<T>{out}); }
  [[nodiscard]] const Flow<T>* passed_on() const noexcept override { return &upstream_; }

 private:
  Flow<T> upstream_;
};

/// Gives a lazy child of `scope`, whose cancellation calls `cancel(channel)` unless `producer` has
/// completed. A callback that waits for room is no child of the scope, and its producer's cleanup
/// may block until it has returned. A listener on the scope would wake the consumer before the
/// producer.
[[nodiscard]] GALPI_API Job launch_canceller(Scope& scope, const Job& producer,
                                             ChannelCore& channel, void (*cancel)(ChannelCore&));

/// Unwinds a cancelled caller through the queue, as its next wait for a channel would.
struct [[nodiscard]] LeaveIfCancelled {
  static bool suspend(Caller caller) noexcept { return caller.is_cancelled() && caller.yield(); }
  static void resume() noexcept {}
};

/// A flow whose elements come through a channel, from a coroutine of their own.
template <class T>
class ChannelSource final : public FlowSource<T> {
  using BodyRef = Ref<const ProducerBody<T>>;

 public:
  /// Collects `upstream` with `context` added. It is a pointer so that only flow_on compiles it.
  using ContextFeed = Task<> (*)(const ChannelSource& source, const Flow<T>& upstream,
                                 const Context& context, AnySink<T>& sink);

  /// A producer that has been launched for a consumer in the same scope.
  struct Started {
    Channel<T> channel;
    Job producer;
    Job canceller;  ///< Empty, or the scope cannot complete until it is cancelled.
  };

  /// `body(ProducerScope<T>&)` gives a Task<>.
  template <class B>
  [[nodiscard]] static Flow<T> running(ProducerKind kind, B body) {
    return make(kind, BodyRef::adopt(new HeldProducerBody<T, B>(std::move(body))),
                {.capacity = default_flow_buffer});
  }

  /// If `upstream` already comes through a channel, this adjusts that and adds no second.
  [[nodiscard]] static Flow<T> around(Flow<T> upstream, const Buffering& buffering,
                                      ContextFeed in_context = nullptr) {
    if (const ChannelSource* const same = in(upstream)) {
      return make(same->kind_, same->body_, same->buffering_.fused_with(buffering), in_context);
    }
    if (buffering.changes_nothing_for(upstream.source().kind())) return upstream;
    return passing_on(std::move(upstream), buffering, in_context);
  }

  /// `flow` without the buffer, conflate and flow_on at its end, and what those ask for.
  [[nodiscard]] static std::pair<Flow<T>, Buffering> unbuffered(Flow<T> flow) {
    const ChannelSource* const source = in(flow);
    const Flow<T>* const upstream = source ? source->body_->passed_on() : nullptr;
    if (upstream) return {*upstream, source->buffering_};
    return {std::move(flow), Buffering()};
  }

  /// Makes `flow` end in a channel, unless it does, and gives its source.
  [[nodiscard]] static const ChannelSource& ending(Flow<T>& flow) {
    if (!in(flow)) flow = passing_on(std::move(flow), {});
    return static_cast<const ChannelSource&>(flow.source());
  }

  /// Collects `flow` in a child of `scope`, into the channel that it ends in or a new one.
  [[nodiscard]] static ReceiveChannel<T> produce(Flow<T> flow, Scope& scope,
                                                 std::source_location where) {
    const ChannelSource& source = ending(flow);
    if (const ReaderSource<T>* const reader = source.direct_reader())
      return reader->claim_channel();
    const Channel<T> channel = source.make_channel();
    source.launch(scope, channel, where);
    return channel;
  }

  [[nodiscard]] Started start(Scope& scope) const {
    const Channel<T> channel = make_channel();
    Started started{channel, launch(scope, channel), {}};
    if (kind_ == ProducerKind::builder) {
      const auto cancel = [](ChannelCore& core) {
        static_cast<ChannelState<T>&>(core).close_and_discard();
      };
      started.canceller =
          launch_canceller(scope, started.producer, handle_of(channel).state(), cancel);
    }
    return started;
  }

  Task<> feed(AnySink<T>& sink) const override {
    if (const ReaderSource<T>* const reader = direct_reader()) return reader->feed(sink);
    const Flow<T>* const upstream = body_->passed_on();
    if (upstream && in_context_ && !buffering_.capacity)
      return in_context_(*this, *upstream, buffering_.context, sink);
    return feed_through_channel(sink);
  }

  Task<> feed_through_channel(AnySink<T>& sink) const {
    return coroutine_scope([this, &sink](Scope& scope) { return consume(scope, sink); });
  }

  [[nodiscard]] FlowKind kind() const noexcept override { return FlowKind::channel_source; }

 private:
  ChannelSource(ProducerKind kind, BodyRef body, Buffering buffering, ContextFeed in_context)
      : kind_(kind),
        body_(std::move(body)),
        buffering_(std::move(buffering)),
        in_context_(in_context) {}

  static Flow<T> make(ProducerKind kind, BodyRef body, Buffering buffering,
                      ContextFeed in_context = nullptr) {
    return Flow<T>(Ref<const FlowSource<T>>::adopt(
        new ChannelSource(kind, std::move(body), std::move(buffering), in_context)));
  }
  static Flow<T> passing_on(Flow<T> upstream, const Buffering& buffering,
                            ContextFeed in_context = nullptr) {
    return make(ProducerKind::operation,
                BodyRef::adopt(new PassingProducerBody<T>(std::move(upstream))), buffering,
                in_context);
  }
  static const ChannelSource* in(const Flow<T>& flow) {
    const FlowSource<T>& source = flow.source();
    return source.kind() == FlowKind::channel_source ? static_cast<const ChannelSource*>(&source)
                                                     : nullptr;
  }

  /// Null unless this only passes on what somebody else's channel gives.
  [[nodiscard]] const ReaderSource<T>* reader() const {
    const Flow<T>* const upstream = body_->passed_on();
    if (!upstream || upstream->source().kind() != FlowKind::channel_reader) return nullptr;
    return static_cast<const ReaderSource<T>*>(&upstream->source());
  }

  /// A channel needs no second one unless a buffer is asked for, and runs no code in any context.
  [[nodiscard]] const ReaderSource<T>* direct_reader() const {
    return buffering_.capacity ? nullptr : reader();
  }

  [[nodiscard]] Channel<T> make_channel() const {
    return Channel<T>(buffering_.channel_capacity(), buffering_.overflow);
  }

  Job launch(Scope& scope, const Channel<T>& channel,
             std::source_location where = std::source_location::current()) const {
    const CoroutineStart how =
        kind_ == ProducerKind::merge ? CoroutineStart::dispatched : CoroutineStart::atomic;
    // A channel that has been consumed is the caller's error, and not the producer's.
    const BodyRef body =
        reader() ? BodyRef::adopt(new PassingProducerBody<T>(reader()->claim())) : body_;
    const auto run = [body](ProducerScope<T>& out) { return body->run(out); };
    return launch_producer<T>(scope, buffering_.context, how, channel, run, where);
  }

  Task<> consume(Scope& scope, AnySink<T>& sink) const {
    const Started started = start(scope);
    const ProducerGuard<T> guard(started.channel, started.producer, started.canceller);
    co_await LeaveIfCancelled();
    for (;;) {
      std::optional<T> element = co_await started.channel.next();
      if (!element) co_return;
      co_await LeaveIfCancelled();
      if (Task<> rest = sink.push(std::move(*element)); rest.valid()) co_await rest;
    }
  }

  ProducerKind kind_;
  BodyRef body_;
  Buffering buffering_;
  ContextFeed in_context_;
};

}  // namespace galpi::detail
