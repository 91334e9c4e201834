#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <utility>

#include <galpi/channel/produce.hpp>
#include <galpi/flow/detail/stage.hpp>
#include <galpi/job/cancellation.hpp>
#include <galpi/job/scopes.hpp>
#include <galpi/support/callback.hpp>

// Operators that run coroutines keep their upstream as a Flow<T>. Beside a channel a virtual call
// costs nothing, and their machinery is then compiled once for each T, not for each pipeline.

namespace galpi::detail {

/// Where a producer runs, and what lies between it and the collector.
struct Buffering {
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
    co_await ensure_active();
    std::optional<T> element = co_await channel.next();
    if (!element) co_return;
    if (Task<> rest = sink.push(std::move(*element))) co_await rest;
  }
}

/// A flow whose elements come through a channel, from a coroutine of their own.
template <class T>
class ChannelSource final : public FlowSource<T> {
 public:
  using Producing = std::shared_ptr<const Callback<Task<>(ProducerScope<T>&)>>;

  ChannelSource(Producing body, Buffering buffering)
      : body_(std::move(body)), buffering_(std::move(buffering)) {}

  template <class B>
  [[nodiscard]] static ChannelSource of(B body) {
    return {std::make_shared<typename Producing::element_type>(std::move(body)), {}};
  }

  /// `upstream` itself if it already comes through a channel.
  [[nodiscard]] static ChannelSource around(Flow<T> upstream) {
    if (const auto* same = dynamic_cast<const ChannelSource*>(&upstream.source())) return *same;
    return of([upstream = std::move(upstream)](ProducerScope<T>& out) {
      return upstream.feed(SendSink<T>{out});
    });
  }

  [[nodiscard]] Flow<T> to_flow(const Buffering& later = {}) const {
    return Flow<T>(std::make_shared<const ChannelSource>(body_, buffering_.fused_with(later)));
  }

  [[nodiscard]] ReceiveChannel<T> start(
      Scope& scope, std::source_location where = std::source_location::current()) const {
    return produce<T>(
        scope, buffering_.context,
        Channel<T>(buffering_.capacity.value_or(default_flow_buffer), buffering_.overflow),
        [body = body_](ProducerScope<T>& out) { return (*body)(out); }, where);
  }

  Task<> feed(AnySink<T>& sink) const override {
    return coroutine_scope([this, &sink](Scope& scope) {
      return feed_from_channel(start(scope), SinkRef<AnySink<T>>{sink});
    });
  }

 private:
  Producing body_;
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
