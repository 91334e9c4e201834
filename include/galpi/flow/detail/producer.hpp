#pragma once

#include <atomic>
#include <optional>
#include <source_location>
#include <utility>

#include <galpi/channel/produce.hpp>
#include <galpi/core/callback.hpp>
#include <galpi/flow/detail/stage.hpp>
#include <galpi/job/cancellation.hpp>
#include <galpi/job/scopes.hpp>
#include <galpi/platform/compiler.hpp>

// The parts from which concurrent operators are made. Each operator launches, sends and yields
// exactly where Kotlin's does, since every dispatch shows in the order of events.
//
// They keep their upstream as a Flow<T>. Beside a channel a virtual call costs nothing, and their
// machinery is then compiled once for each T, not for each pipeline.

namespace galpi::detail {

/// An element that only says that something has happened.
struct Signal {};

/// Sends into an operator's own channel, which is cancelled only when the producers must stop.
template <class T>
struct SendSink {
  Task<> push(T&& element) const {
    if (channel.try_send(std::move(element)) == ChannelStatus::ok) return {};
    return send(channel, std::move(element));  // NOLINT(bugprone-use-after-move): it was not taken
  }

  static Task<> send(const SendChannel<T>& channel, T element) {
    try {
      co_await channel.send(std::move(element));
    } catch (const Abandoned&) {
      throw Cancelled();
    }
  }

  const SendChannel<T>& channel;
};

/// Calls `action(element)` for each element.
///
/// Lifetime: both must outlive the task.
template <class T, class F>
Task<> for_each_in(const Flow<T>& upstream, F& action) {
  return upstream.feed(CallSink<T, F>{action});
}

/// produce(), with a choice of start. The job may not use its launcher's locals, which do not wait
/// for it.
template <class T, class B>
Job launch_producer(Scope& scope, const Context& context, CoroutineStart start,
                    const Channel<T>& channel, B body,
                    std::source_location where = std::source_location::current()) {
  Job job =
      scope.launch(context, start, Producer<T, B>(channel, std::move(body)), where).observer();
  handle_of(channel).state().tie_to_producer(job);
  return job;
}

/// Collects `upstream`, which must outlive `scope`, into `channel`.
template <class T>
Job launch_feeder(Scope& scope, const Flow<T>& upstream, const Channel<T>& channel) {
  const auto feed = [&upstream](ProducerScope<T>& out) { return upstream.feed(SendSink<T>{out}); };
  return launch_producer<T>(scope, {}, CoroutineStart::dispatched, channel, feed);
}

/// The scope of an operator that needs all of its inputs: one that ends as cancelled cancels it.
class GALPI_API InputScope {
 public:
  /// Runs `body` as a scope.
  ///
  /// Throws: also Abandoned, if an input has cancelled it.
  static Task<> run(Callback<Task<>(Scope&, InputScope&)> body);

  /// `input` must be a child of `scope`, whose body is still running.
  DisposableHandle watch(Scope& scope, const Job& input);

 private:
  std::atomic<bool> is_cut_short_{false};
};

/// Stops a producer when its consumer leaves.
template <class T>
class ProducerGuard {
 public:
  /// A producer that is the user's code has a `canceller`, whose cancellation cancels the channel.
  ProducerGuard(const Channel<T>& channel, Job producer, Job canceller = {})
      : channel_(handle_of(channel).state()),
        producer_(std::move(producer)),
        canceller_(std::move(canceller)) {}
  ProducerGuard(const ProducerGuard&) = delete;
  ProducerGuard& operator=(const ProducerGuard&) = delete;

  // As in Kotlin, those who wait to send go on first. But the user's code must not meet the
  // cancelled channel before it is cancelled itself, or it would fail.
  ~ProducerGuard() {
    if (!canceller_) channel_.close_and_discard();
    producer_.cancel();
    canceller_.cancel();
  }

 private:
  ChannelState<T>& channel_;
  Job producer_;
  Job canceller_;
};

/// If `input`, a child of `parent`, ends as cancelled while that is active, this cancels
/// `producer`. So a stream that was cut short does not look complete. The body of `parent` must be
/// running.
GALPI_API DisposableHandle cancel_with_input(const Scope& producer, const Scope& parent,
                                             const Job& input);

template <class T>
Task<> send_all(Flow<T> input, const SendChannel<T>& out) {
  co_await input.feed(SendSink<T>{out});
}

}  // namespace galpi::detail
