#pragma once

#include <atomic>
#include <optional>
#include <utility>

#include <galpi/channel/channel.hpp>
#include <galpi/flow/flow.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

[[noreturn]] GALPI_API void throw_channel_consumed();

/// What buffering needs of a ChannelReader, so that only as_flow compiles the rest.
template <class T>
class ReaderSource : public FlowSource<T> {
 public:
  /// Throws: Misuse if the channel has been consumed.
  [[nodiscard]] virtual const ReceiveChannel<T>& claim_channel() const = 0;
  /// Claims the channel now, for a collection that begins later.
  [[nodiscard]] virtual Flow<T> claim() const = 0;
  [[nodiscard]] virtual bool consumes() const noexcept = 0;
};

/// A flow of what somebody else's channel gives. One that consumes it cancels it afterwards.
template <class T>
class ChannelReader final : public ReaderSource<T> {
 public:
  [[nodiscard]] static Flow<T> of(ReceiveChannel<T> channel, bool consumes) {
    return Flow<T>(
        Ref<const FlowSource<T>>::adopt(new ChannelReader(std::move(channel), consumes)));
  }

  [[nodiscard]] const ReceiveChannel<T>& claim_channel() const override {
    if (consumes_ && is_claimed_.exchange(true)) throw_channel_consumed();
    return channel_;
  }

  [[nodiscard]] Flow<T> claim() const override { return of(claim_channel(), consumes_); }
  [[nodiscard]] bool consumes() const noexcept override { return consumes_; }

  Task<> feed(AnySink<T>& sink) const override {
    const Reading reading(claim_channel(), consumes_);
    for (;;) {
      co_await LeaveElementIfCancelled(channel_);
      std::optional<T> element = co_await channel_.next();
      if (!element) co_return;
      if (Task<> rest = sink.push(std::move(*element)); rest.valid()) co_await rest;
    }
  }

  [[nodiscard]] FlowKind kind() const noexcept override { return FlowKind::channel_reader; }

 private:
  /// Another receiver can still have the element. The channel's error does reach a cancelled
  /// caller.
  class [[nodiscard]] LeaveElementIfCancelled {
   public:
    explicit LeaveElementIfCancelled(const ReceiveChannel<T>& channel) noexcept
        : channel_(channel) {}

    bool suspend(Caller caller) const {
      return caller.is_cancelled() && !channel_.is_closed_for_receive() && caller.yield();
    }
    static void resume() noexcept {}

   private:
    const ReceiveChannel<T>& channel_;
  };

  class Reading {
   public:
    Reading(const ReceiveChannel<T>& channel, bool consumes)
        : consumed_(consumes ? &handle_of(channel).state() : nullptr) {}
    Reading(const Reading&) = delete;
    Reading& operator=(const Reading&) = delete;
    ~Reading() {
      if (consumed_) consumed_->cancel();
    }

   private:
    ChannelState<T>* consumed_;
  };

  ChannelReader(ReceiveChannel<T> channel, bool consumes)
      : channel_(std::move(channel)), consumes_(consumes) {}

  ReceiveChannel<T> channel_;
  bool consumes_;
  mutable std::atomic<bool> is_claimed_{false};
};

}  // namespace galpi::detail
