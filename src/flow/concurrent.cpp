// The parts of concurrent operators that do not depend on the element's type.

#include <galpi/core/timers.hpp>
#include <galpi/flow/channel_flow.hpp>
#include <galpi/flow/detail/combine.hpp>
#include <galpi/flow/latest.hpp>
#include <galpi/flow/merge.hpp>
#include <galpi/flow/timing.hpp>
#include <galpi/time/delay.hpp>

namespace galpi::detail {

Job launch_canceller(Scope& scope, const Job& producer, ChannelCore& channel,
                     void (*cancel)(ChannelCore&)) {
  const Job canceller =
      scope.launch(CoroutineName("channel canceller"), CoroutineStart::lazy, [] {});
  canceller.invoke_on_cancelling([producer, shared = Ref<ChannelCore>::share(&channel), cancel] {
    if (!producer.is_completed()) cancel(*shared);
  });
  return canceller.observer();
}

Task<> InputScope::run(Callback<Task<>(Scope&, InputScope&)> body) {
  InputScope inputs;
  const auto start = [&](Scope& scope) { return body(scope, inputs); };
  const Result<> outcome = co_await outcome_of(coroutine_scope(start));
  if (outcome.is_cancelled() && inputs.is_cut_short_) {
    throw_abandoned("an input of a flow operator was cancelled");
  }
  co_await unwrap(outcome);
}

DisposableHandle InputScope::watch(Scope& scope, const Job& input) {
  return input.invoke_on_completion([this, &scope](const Result<>& outcome) {
    if (outcome.is_cancelled() && scope.cancel()) is_cut_short_ = true;
  });
}

DisposableHandle cancel_with_input(const Scope& producer, const Scope& parent, const Job& input) {
  return input.invoke_on_completion([&producer, &parent](const Result<>& outcome) {
    if (outcome.is_cancelled() && parent.is_active()) producer.cancel();
  });
}

bool UpdateBatches::add(std::size_t input) noexcept {
  const std::uint64_t before = std::exchange(last_batch_of_[input], batch_);
  if (before == 0) --silent_;
  return before != batch_;
}

Task<> run_holding(Permit permit, Task<> work) {
  const Permit held = std::move(permit);
  co_await work;
}

Task<> await_signals(Callback<Task<>(ProducerScope<Signal>&)> produce) {
  const Flow<Signal> signals = ChannelSource<Signal>::around(
      ChannelSource<Signal>::running(ProducerKind::operation, std::move(produce)), {.capacity = 0});
  const auto ignore = [](Signal /*signal*/) {};
  co_await for_each_in(signals, ignore);
}

ReceiveChannel<Signal> launch_ticker(Scope& scope, Duration period,
                                     const std::atomic<bool>& is_busy) {
  const auto tick = [period, &is_busy](ProducerScope<Signal>& out) -> Task<> {
    const TimerQueue& clock = out.context().executor()->timers();
    Instant phase = clock.now();
    for (Duration wait = period;;) {
      co_await delay(wait);
      const bool is_held_up = is_busy;
      co_await out.send(Signal());
      const Instant now = clock.now();
      if (is_held_up) phase = now;
      wait = period.nanoseconds() - (now - phase) % period.nanoseconds();
    }
  };
  const Channel<Signal> ticks;
  launch_producer<Signal>(scope, {}, CoroutineStart::dispatched, ticks, tick);
  return ticks;
}

std::exception_ptr callback_flow_left_open() {
  return std::make_exception_ptr(Misuse(
      "the body of a callback_flow returned while its channel was open, so its callback would be "
      "left registered. End the body with co_await await_close(producer, cleanup)"));
}

void throw_channel_consumed() {
  throw Misuse(
      "a flow from consume_as_flow can be collected only once. To share a channel among "
      "collectors, use as_flow");
}

}  // namespace galpi::detail
