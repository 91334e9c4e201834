#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include <galpi/flow/timing.hpp>
#include <galpi/flow/transform.hpp>
#include <galpi/time/clock.hpp>

namespace galpi {

namespace detail {

struct BatchLimits {
  std::size_t size;
  Duration age;
};

template <class T>
struct Arrival {
  T element;
  Instant time;
};

template <class T>
struct ArrivalSink {
  Task<> push(T&& element) const { return next.push({std::move(element), clock.now()}); }

  SendSink<Arrival<T>> next;
  const TimerQueue& clock;
};

template <class T>
Task<> run_batches(Scope& scope, InputScope& inputs, const Flow<T>& upstream, BatchLimits limits,
                   FlowCollector<std::vector<T>>& out) {
  const TimerQueue& clock = scope.context().executor()->timers();
  // With the one that waits to be sent, the next batch can fill while the downstream is busy.
  const Channel<Arrival<T>> input(limits.size - 1);
  const auto feed = [&upstream, &clock](ProducerScope<Arrival<T>>& producer) {
    return upstream.feed(ArrivalSink<T>{{producer}, clock});
  };
  inputs.watch(scope,
               launch_producer<Arrival<T>>(scope, {}, CoroutineStart::dispatched, input, feed));
  for (;;) {
    std::optional<Arrival<T>> first = co_await input.next();
    if (!first) co_return;
    // A batch that is overdue still takes all that has come.
    const Instant end = std::max(first->time + limits.age, clock.now());
    std::vector<T> batch;
    batch.push_back(std::move(first->element));
    for (Instant latest = first->time; batch.size() < limits.size && latest <= end;) {
      const Duration left = end == Instant::max() ? Duration::forever() : end - clock.now();
      std::optional<Arrival<T>> next;
      co_await next_within(input, left, next);
      if (!next) break;
      batch.push_back(std::move(next->element));
      latest = next->time;
    }
    co_await out.emit(std::move(batch));
  }
}

}  // namespace detail

namespace flows {

/// Gathers the elements into vectors, and passes one on when it has `size` elements, when its first
/// is `age` old, or when the upstream completes. None is empty. While the downstream is busy, the
/// upstream runs on until it has filled the next. An error loses those that are not passed on, so
/// put catch_error before this to keep them.
///
/// Throws: Misuse if `size` is 0.
inline auto chunked(std::size_t size, Duration age) {
  detail::require_positive(size, "the size given to flows::chunked");
  return detail::Pipeable([limits = detail::BatchLimits{size, age}]<class Up>(Up upstream) {
    using T = FlowElement<Up>;
    return detail::time_flow<T, std::vector<T>>(std::move(upstream), limits,
                                                detail::run_batches<T>);
  });
}

}  // namespace flows
}  // namespace galpi
