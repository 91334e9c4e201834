#pragma once

#include <atomic>
#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <source_location>
#include <string>
#include <type_traits>
#include <utility>

#include <galpi/channel/channel_clauses.hpp>
#include <galpi/core/duration.hpp>
#include <galpi/flow/detail/channel_source.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/select/select.hpp>
#include <galpi/select/timeout_clause.hpp>
#include <galpi/time/timeout.hpp>

// Operators that watch the clock of the collector's dispatcher. The upstream runs in a child of a
// scope that also holds the downstream, so an error on either side cancels the other at once.

namespace galpi {

namespace detail {

/// Waits for the channel's next element, which it puts in the empty `next`, or for its end. Gives
/// false if `limit` passes first.
template <class T>
Task<bool> next_within(const Channel<T>& channel, Duration limit, std::optional<T>& next) {
  const auto keep = [&next](std::optional<T> element) {
    if (element) next.emplace(std::move(*element));
    return true;
  };
  return select(on_next(channel, keep), on_timeout(limit, [] { return false; }));
}

template <class T, class F>
Task<> run_debounce(Scope& scope, InputScope& inputs, const Flow<T>& upstream, const F& quiet_for,
                    FlowCollector<T>& out) {
  const Channel<T> input;
  inputs.watch(scope, launch_feeder(scope, upstream, input));
  std::optional<T> held;
  for (;;) {
    Duration limit = Duration::forever();
    if (held) limit = std::invoke(quiet_for, std::as_const(*held));
    std::optional<T> next;
    bool has_come = false;
    if (!limit.is_zero()) has_come = co_await next_within(input, limit, next);
    if (held && !next) co_await out.emit(std::move(*held));
    if (has_come && !next) co_return;
    held.reset();
    if (next) held.emplace(std::move(*next));
  }
}

struct FixedQuiet {
  Duration operator()(const auto& /*element*/) const noexcept { return length; }

  Duration length;
};

/// As with with_timeout, the limit cancels the upstream, so an error of its cleanup is not hidden.
template <class T>
Task<> run_timeout(const Flow<T>& upstream, Duration limit, std::source_location where,
                   FlowCollector<T>& out) {
  if (limit.is_zero()) throw Timeout(TimeLimit(limit, where).describe_expiry());
  std::string wait;
  bool has_timed_out = false;
  const auto watch = [&](Scope& scope, InputScope& inputs) -> Task<> {
    Flow<T> fused = ChannelSource<T>::around(upstream, {.capacity = 0});
    const auto input = ChannelSource<T>::ending(fused).start(scope);
    DisposableHandle watch_of_input = inputs.watch(scope, input.producer);
    for (;;) {
      std::optional<T> next;
      const bool has_come = co_await next_within(input.channel, limit, next);
      has_timed_out = !has_come;
      if (has_timed_out) {
        wait = input.producer.describe_wait();
        co_await unwind();
      }
      if (!next) break;
      co_await out.emit(std::move(*next));
    }
    // A channel_flow that has closed its channel may still be running.
    watch_of_input.dispose();
    input.producer.cancel();
    input.canceller.cancel();
  };
  const Result<> outcome = co_await outcome_of(InputScope::run(watch));
  if (!outcome.is_cancelled() || !has_timed_out) co_return co_await unwrap(outcome);
  co_await CheckCancellation();
  throw Timeout(TimeLimit(limit, where).describe_expiry(wait));
}

/// Gives a signal after each `period`, in phase however late its turns come. One that finds
/// `is_busy` set waits, and the phase begins anew when that one is taken.
[[nodiscard]] GALPI_API ReceiveChannel<Signal> launch_ticker(Scope& scope, Duration period,
                                                             const std::atomic<bool>& is_busy);

template <class T>
Task<> run_sample(Scope& scope, InputScope& inputs, const Flow<T>& upstream, Duration period,
                  FlowCollector<T>& out) {
  const Channel<T> input = Channel<T>::conflated();
  inputs.watch(scope, launch_feeder(scope, upstream, input));
  auto& is_busy = scope.make<std::atomic<bool>>(false);
  const ReceiveChannel<Signal> ticks = launch_ticker(scope, period, is_busy);
  std::optional<T> held;
  enum class Event : std::uint8_t { element, tick, end };
  const auto keep = [&held](std::optional<T> element) {
    if (!element) return Event::end;
    held.emplace(std::move(*element));
    return Event::element;
  };
  const auto tick = [](Signal /*signal*/) { return Event::tick; };
  for (;;) {
    const Event event = co_await select(on_next(input, keep), on_receive(ticks, tick));
    if (event == Event::end) break;
    if (event == Event::element || !held) continue;
    is_busy = true;
    co_await out.emit(std::move(*held));
    is_busy = false;
    held.reset();
  }
  ticks.cancel();
}

/// `run(scope, inputs, upstream, setting, out)` is the body of the scope.
template <class T, class Out = T, class Setting, class Run>
Flow<Out> time_flow(Flow<T> upstream, Setting setting, Run* run) {
  return flow<Out>(
      [upstream = std::move(upstream), setting = std::move(setting), run](FlowCollector<Out>& out) {
        return InputScope::run([&](Scope& scope, InputScope& inputs) {
          return run(scope, inputs, upstream, setting, out);
        });
      });
}

}  // namespace detail

namespace flows {

/// Passes an element on once `quiet` has gone by without a newer one, or when the upstream
/// completes. With zero, it passes every element.
inline auto debounce(Duration quiet) {
  return detail::Pipeable([quiet]<class Up>(Up upstream) {
    using T = FlowElement<Up>;
    if (quiet.is_zero()) return Flow<T>(std::move(upstream));
    return detail::time_flow<T>(std::move(upstream), detail::FixedQuiet{quiet},
                                detail::run_debounce<T, detail::FixedQuiet>);
  });
}

/// The same, with a time of its own for each element, which is `quiet_for(element)`.
template <class F>
  requires(!std::convertible_to<F, Duration> && !std::is_arithmetic_v<F>)
auto debounce(F quiet_for) {
  return detail::Pipeable([quiet_for = std::move(quiet_for)]<class Up>(Up upstream) mutable {
    using T = FlowElement<Up>;
    constexpr bool fits = std::is_invocable_r_v<Duration, const F&, const T&>;
    static_assert(fits,
                  "galpi: flows::debounce needs a duration, or a plain callable (const element&) "
                  "that gives one and is not mutable");
    if constexpr (fits) {
      return detail::time_flow<T>(std::move(upstream), std::move(quiet_for),
                                  detail::run_debounce<T, F>);
    }
  });
}

/// Passes on the newest unsent element after each `period`, and never holds the upstream. One that
/// is unsent when the upstream completes is dropped. The periods keep their phase, unless the
/// downstream is still busy when one ends: the next then begins when it is free.
///
/// Throws: Misuse if `period` is zero or less.
inline auto sample(Duration period) {
  if (period.is_zero()) throw Misuse("the period given to flows::sample must be above zero");
  return detail::Pipeable([period]<class Up>(Up upstream) {
    using T = FlowElement<Up>;
    return detail::time_flow<T>(std::move(upstream), period, detail::run_sample<T>);
  });
}

/// Fails with Timeout if the upstream takes longer than `limit` over an element or its end. The
/// time that the downstream takes does not count.
inline auto timeout(Duration limit, std::source_location where = std::source_location::current()) {
  return detail::Pipeable([limit, where]<class Up>(Up upstream) {
    using T = FlowElement<Up>;
    return Flow<T>(
        flow<T>([source = Flow<T>(std::move(upstream)), limit, where](FlowCollector<T>& out) {
          return detail::run_timeout(source, limit, where, out);
        }));
  });
}

}  // namespace flows
}  // namespace galpi
