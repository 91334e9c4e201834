#pragma once

#include <optional>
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

/// Collects `upstream`, which must outlive `scope`, into a rendezvous.
template <class T>
ReceiveChannel<T> produce_from(Scope& scope, const Flow<T>& upstream) {
  return produce<T>(scope,
                    [&upstream](ProducerScope<T>& out) { return upstream.feed(SendSink<T>{out}); });
}

/// Waits for the channel's next element, which it puts in the empty `next`, or for its end. Gives
/// false if `limit` passes first.
template <class T>
Task<bool> next_within(const ReceiveChannel<T>& channel, Duration limit, std::optional<T>& next) {
  const auto keep = [&next](std::optional<T> element) {
    if (element) next.emplace(std::move(*element));
    return true;
  };
  return select(on_next(channel, keep), on_timeout(limit, [] { return false; }));
}

template <class T>
Task<> run_debounce(Scope& scope, const Flow<T>& upstream, Duration quiet, FlowCollector<T>& out) {
  const ReceiveChannel<T> input = produce_from(scope, upstream);
  std::optional<T> held;
  for (;;) {
    std::optional<T> next;
    const Duration limit = held ? quiet : Duration::forever();
    const bool has_come = co_await next_within(input, limit, next);
    if (held && !next) co_await out.emit(std::move(*held));
    if (has_come && !next) co_return;
    held.reset();
    if (next) held.emplace(std::move(*next));
  }
}

template <class T>
Task<> run_timeout(Scope& scope, const Flow<T>& upstream, Duration limit, FlowCollector<T>& out) {
  const ReceiveChannel<T> input = produce_from(scope, upstream);
  for (;;) {
    std::optional<T> next;
    const bool has_come = co_await next_within(input, limit, next);
    if (!has_come) throw Timeout(limit);
    if (!next) co_return;
    co_await out.emit(std::move(*next));
  }
}

/// Calls `act` after each `period` until `job` has completed. Periods that pass while it is busy
/// count as one.
GALPI_API Task<> repeat_during(Job job, Duration period, Callback<Task<>()> act);

template <class T>
Task<> run_sample(Scope& scope, const Flow<T>& upstream, Duration period, FlowCollector<T>& out) {
  const Channel<T> newest = Channel<T>::conflated();
  const auto pass_on = [newest, &out]() -> Task<> {
    std::optional<T> element = newest.try_receive();
    if (element) co_await out.emit(std::move(*element));
  };
  return repeat_during(scope.launch(send_all<T>(upstream, newest)), period, pass_on);
}

template <class T>
Flow<T> time_flow(Flow<T> upstream, Duration length,
                  Task<> (*run)(Scope&, const Flow<T>&, Duration, FlowCollector<T>&)) {
  return flow<T>([upstream = std::move(upstream), length, run](FlowCollector<T>& out) {
    return coroutine_scope([&](Scope& scope) { return run(scope, upstream, length, out); });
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
    return detail::time_flow<T>(std::move(upstream), quiet, detail::run_debounce<T>);
  });
}

/// Passes on the newest unsent element after each `period`, and never holds the upstream. One that
/// is unsent when the upstream completes is dropped.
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
inline auto timeout(Duration limit) {
  return detail::Pipeable([limit]<class Up>(Up upstream) {
    using T = FlowElement<Up>;
    return detail::time_flow<T>(std::move(upstream), limit, detail::run_timeout<T>);
  });
}

}  // namespace flows
}  // namespace galpi
