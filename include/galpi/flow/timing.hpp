#pragma once

#include <optional>
#include <utility>
#include <variant>

#include <galpi/channel/channel_clauses.hpp>
#include <galpi/core/duration.hpp>
#include <galpi/flow/detail/channel_source.hpp>
#include <galpi/job/current.hpp>
#include <galpi/select/select.hpp>
#include <galpi/select/timeout_clause.hpp>
#include <galpi/time/timeout.hpp>

// Operators that watch the clock of the collector's dispatcher. The upstream runs in a child of a
// scope that also holds the downstream, so an error on either side cancels the other at once.

namespace galpi {

namespace detail {

/// Puts the channel's next element, or nothing at its end, in `next`. Gives false, and leaves
/// `next` alone, if `limit` passes first.
template <class T>
Task<bool> next_within(const ReceiveChannel<T>& channel, Duration limit, std::optional<T>& next) {
  const auto keep = [&next](std::optional<T> element) {
    next.reset();
    if (element) next.emplace(std::move(*element));
    return true;
  };
  return select(on_next(channel, keep), on_timeout(limit, [] { return false; }));
}

template <class T>
Task<> run_debounce(ReceiveChannel<T> input, Duration quiet, FlowCollector<T>& out) {
  std::optional<T> held;
  std::optional<T> next;
  for (;;) {
    const bool has_come = co_await next_within(input, held ? quiet : Duration::forever(), next);
    if (held && (!has_come || !next)) co_await out.emit(std::move(*held));
    held.reset();
    if (!has_come) continue;
    if (!next) co_return;
    held.emplace(std::move(*next));
  }
}

template <class T>
Task<> run_timeout(ReceiveChannel<T> input, Duration limit, FlowCollector<T>& out) {
  for (;;) {
    std::optional<T> next;
    const bool has_come = co_await next_within(input, limit, next);
    if (!has_come) throw Timeout(limit);
    if (!next) co_return;
    co_await out.emit(std::move(*next));
  }
}

/// Sends after each `period`, and keeps at most one tick that nobody has taken.
Task<> tick_every(Duration period, Channel<std::monostate> ticks);

template <class T>
Task<> run_sample(ReceiveChannel<T> input, Duration period, FlowCollector<T>& out) {
  const Channel<std::monostate> ticks = Channel<std::monostate>::conflated();
  Scope scope = co_await current_scope();
  const Job ticker = scope.launch(tick_every(period, ticks));
  std::optional<T> held;
  bool is_open = true;
  const auto keep = [&](std::optional<T> element) {
    held.reset();
    is_open = element.has_value();
    if (element) held.emplace(std::move(*element));
    return false;
  };
  const auto tick = [](std::monostate /*tick*/) { return true; };
  while (is_open) {
    // The tick comes first, so that an upstream that always has an element cannot starve it.
    const bool is_due = co_await select(on_receive(ticks, tick), on_next(input, keep));
    if (!is_due || !held) continue;
    co_await out.emit(std::move(*held));
    held.reset();
  }
  ticker.cancel();
}

/// Runs `consume` on a rendezvous with `upstream`.
template <class T>
Flow<T> time_flow(Flow<T> upstream, Duration length,
                  Task<> (*consume)(ReceiveChannel<T>, Duration, FlowCollector<T>&)) {
  return flow<T>([upstream = std::move(upstream), length, consume](FlowCollector<T>& out) {
    return coroutine_scope(
        [&](Scope& scope) { return consume(produce_from(scope, upstream), length, out); });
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

/// Passes on the newest unsent element after each `period`. One that is unsent when the upstream
/// completes is dropped.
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
