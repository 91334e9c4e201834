#pragma once

#include <cstddef>
#include <optional>
#include <source_location>
#include <utility>

#include <galpi/channel/produce.hpp>
#include <galpi/core/callback.hpp>
#include <galpi/flow/detail/stage.hpp>
#include <galpi/job/cancellation.hpp>
#include <galpi/job/scopes.hpp>
#include <galpi/platform/compiler.hpp>

// Operators that run coroutines keep their upstream as a Flow<T>. Beside a channel a virtual call
// costs nothing, and their machinery is then compiled once for each T, not for each pipeline.

namespace galpi::detail {

/// Where a producer runs, and what lies between it and the collector.
struct GALPI_API Buffering {
  /// These settings with `later` applied downstream, for one channel in place of two.
  [[nodiscard]] Buffering fused_with(const Buffering& later) const;

  Context context = {};
  std::optional<std::size_t> capacity = std::nullopt;  ///< Empty until the user chooses.
  BufferOverflow overflow = BufferOverflow::suspend;
};

template <class T>
struct SendSink {
  Task<> push(T&& element) const {
    if (channel.try_send(std::move(element)) == ChannelStatus::ok) return {};
    return channel.send(std::move(element));  // NOLINT(bugprone-use-after-move): it was not taken
  }

  const SendChannel<T>& channel;
};

template <class T, class S>
Task<> feed_from_channel(ReceiveChannel<T> channel, S sink) {
  for (;;) {
    co_await CheckBeforeElement();
    std::optional<T> element = co_await channel.next();
    if (!element) co_return;
    if (Task<> rest = sink.push(std::move(*element)); rest.valid()) co_await rest;
  }
}

/// What a ChannelSource runs, whatever its buffering.
template <class T>
class ProducerBody : public SharedFlowPart {
 public:
  virtual Task<> run(ProducerScope<T>& out) const = 0;
};

template <class T, class B>
class HeldProducerBody final : public ProducerBody<T> {
 public:
  explicit HeldProducerBody(B&& body) : body_(std::move(body)) {}

  Task<> run(ProducerScope<T>& out) const override { return body_(out); }

 private:
  B body_;
};

/// A flow whose elements come through a channel, from a coroutine of their own.
template <class T>
class ChannelSource final : public FlowSource<T> {
  using BodyRef = Ref<const ProducerBody<T>>;

 public:
  /// `body(ProducerScope<T>&)` gives a Task<>.
  template <class B>
  [[nodiscard]] static Flow<T> running(B body, const Buffering& buffering = {}) {
    return make(BodyRef::adopt(new HeldProducerBody<T, B>(std::move(body))), buffering);
  }

  /// If `upstream` already comes through a channel, this adjusts that and adds no second.
  [[nodiscard]] static Flow<T> around(Flow<T> upstream, const Buffering& buffering) {
    if (upstream.source().comes_through_channel()) {
      const auto& same = static_cast<const ChannelSource&>(upstream.source());
      return make(same.body_, same.buffering_.fused_with(buffering));
    }
    auto body = [upstream = std::move(upstream)](ProducerScope<T>& out) {
      return upstream.feed(SendSink<T>{out});
    };
    return running(std::move(body), buffering);
  }

  [[nodiscard]] ReceiveChannel<T> start(
      Scope& scope, std::source_location where = std::source_location::current()) const {
    return produce<T>(
        scope, buffering_.context,
        Channel<T>(buffering_.capacity.value_or(default_flow_buffer), buffering_.overflow),
        [body = body_](ProducerScope<T>& out) { return body->run(out); }, where);
  }

  Task<> feed(AnySink<T>& sink) const override {
    return coroutine_scope([this, &sink](Scope& scope) {
      const ReceiveChannel<T> channel = start(scope);
      // A callback that waits for room is no child of the scope, so only this releases it. The
      // producer is left to the scope, which reaches nested flows without recursion.
      scope.job().invoke_on_cancelling(
          [channel] { handle_of(channel).state().close_and_discard(); });
      return feed_from_channel(channel, SinkRef<AnySink<T>>{sink});
    });
  }

  [[nodiscard]] bool comes_through_channel() const noexcept override { return true; }

 private:
  ChannelSource(BodyRef body, Buffering buffering)
      : body_(std::move(body)), buffering_(std::move(buffering)) {}

  static Flow<T> make(BodyRef body, Buffering buffering) {
    return Flow<T>(
        Ref<const FlowSource<T>>::adopt(new ChannelSource(std::move(body), std::move(buffering))));
  }

  BodyRef body_;
  Buffering buffering_;
};

template <class T>
Task<> send_all(Flow<T> source, SendChannel<T> channel) {
  co_await source.feed(SendSink<T>{channel});
}

/// Calls `action(element)` for each element.
///
/// Lifetime: both must outlive the task.
template <class T, class F>
Task<> for_each_in(const Flow<T>& upstream, F& action) {
  return upstream.feed(CallSink<T, F>{action});
}

}  // namespace galpi::detail
