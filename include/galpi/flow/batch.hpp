#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include <galpi/flow/timing.hpp>
#include <galpi/flow/transform.hpp>
#include <galpi/sync/event.hpp>
#include <galpi/sync/wait_clauses.hpp>
#include <galpi/time/clock.hpp>

namespace galpi {

namespace detail {

struct BatchLimits {
  std::size_t size;
  Duration age;
};

/// The batch that the upstream fills in a coroutine of its own. While the downstream has a batch,
/// the upstream gets no further than its next element.
template <class T>
class Gathering {
 public:
  Gathering(BatchLimits limits, const TimerQueue& clock) noexcept
      : limits_(limits), clock_(clock) {}

  /// However the upstream ends, that takes effect only after the last batch.
  Task<> gather(const Flow<T>& upstream) {
    Result<> outcome = co_await outcome_of(upstream.feed(Sink{*this}));
    {
      const std::lock_guard lock(mutex_);
      has_ended_ = true;
    }
    news_.set();
    (void)co_await outcome_of(all_passed_on_.wait());
    co_await unwrap(std::move(outcome));
  }

  Task<> pass_on(FlowCollector<std::vector<T>>& out) {
    for (;;) {
      std::vector<T> batch;
      const Duration pause = take(batch);
      if (!pause.is_zero()) {
        co_await select(on_wait(news_, [] {}), on_timeout(pause, [] {}));
        continue;
      }
      if (batch.empty()) break;
      co_await out.emit(std::move(batch));
      {
        const std::lock_guard lock(mutex_);
        is_paused_ = false;
      }
      room_.set();
    }
    all_passed_on_.set();
  }

 private:
  struct Sink {
    Task<> push(T&& element) const { return gathering.add(std::move(element)); }

    Gathering& gathering;
  };

  /// As a sink does, gives an empty task if it need not wait.
  Task<> add(T&& element) {
    std::unique_lock lock(mutex_);
    if (is_paused_) return add_when_there_is_room(std::move(element));
    batch_.push_back(std::move(element));
    const bool is_first = batch_.size() == 1;
    const bool is_full = batch_.size() == limits_.size;
    if (is_first) due_ = clock_.now() + limits_.age;
    is_paused_ = is_full;
    lock.unlock();
    if (is_first || is_full) news_.set();
    return is_full ? wait_for_room() : Task<>();
  }

  Task<> add_when_there_is_room(T element) {
    co_await wait_for_room();
    Task<> rest = add(std::move(element));
    if (rest.valid()) co_await rest;
  }

  Task<> wait_for_room() {
    for (;;) {
      {
        const std::lock_guard lock(mutex_);
        if (!is_paused_) co_return;
        room_.reset();
      }
      co_await room_.wait();
    }
  }

  /// Gives zero if it has taken the batch, which is empty at the end, or else how long to wait.
  [[nodiscard]] Duration take(std::vector<T>& batch) {
    const std::lock_guard lock(mutex_);
    news_.reset();
    if (!has_ended_ && !is_paused_) {
      if (batch_.empty() || due_ == Instant::max()) return Duration::forever();
      if (const Duration left = due_ - clock_.now(); !left.is_zero()) return left;
    }
    is_paused_ = true;
    batch.swap(batch_);
    return {};
  }

  const BatchLimits limits_;
  const TimerQueue& clock_;
  Event news_;
  Event room_;
  Event all_passed_on_;

  std::mutex mutex_;
  std::vector<T> batch_;
  Instant due_;
  bool is_paused_ = false;  // The batch is full, or the downstream has it.
  bool has_ended_ = false;
};

template <class T>
Task<> run_batches(Scope& scope, InputScope& inputs, const Flow<T>& upstream, BatchLimits limits,
                   FlowCollector<std::vector<T>>& out) {
  auto& gathering = scope.make<Gathering<T>>(limits, scope.context().executor()->timers());
  inputs.watch(scope, scope.launch(gathering.gather(upstream)).observer());
  return gathering.pass_on(out);
}

/// Takes an element only into the batch, so a downstream that stops leaves the rest in the channel.
template <class T>
Task<> receive_batches(const ReceiveChannel<T>& channel, BatchLimits limits,
                       FlowCollector<std::vector<T>>& out) {
  for (;;) {
    co_await ensure_active();
    std::optional<T> first = co_await channel.next();
    if (!first) co_return;
    std::vector<T> batch;
    batch.push_back(std::move(*first));
    const auto add = [&](ChannelResult<T> result) {
      if (result) batch.push_back(std::move(*result));
      return static_cast<bool>(result);
    };
    const Instant began = co_await current_time();
    const Instant due = began + limits.age;
    for (bool goes_on = true; goes_on && batch.size() < limits.size;) {
      const Instant now = co_await current_time();
      const Duration left = due == Instant::max() ? Duration::forever() : Duration(due - now);
      goes_on = co_await select(on_receive_catching(channel, add),
                                on_timeout(left, [] { return false; }));
    }
    co_await out.emit(std::move(batch));
  }
}

template <class T>
Flow<std::vector<T>> batches_of(Flow<T> upstream, BatchLimits limits) {
  if (upstream.source().kind() == FlowKind::channel_reader) {
    const auto& reader = static_cast<const ReaderSource<T>&>(upstream.source());
    if (!reader.consumes()) {
      return flow<std::vector<T>>(
          [channel = reader.claim_channel(), limits](FlowCollector<std::vector<T>>& out) {
            return receive_batches(channel, limits, out);
          });
    }
  }
  return time_flow<T, std::vector<T>>(std::move(upstream), limits, run_batches<T>);
}

}  // namespace detail

namespace flows {

/// Gathers the elements into vectors, and passes one on when it has `size` elements, when its first
/// is `age` old, or when the upstream ends, even with an error. None is empty. The upstream waits
/// while the downstream is busy. Straight after as_flow(channel), it takes nothing from the channel
/// meanwhile, so a downstream that stops after a batch loses no element.
///
/// Cancellation: drops the batch that is being gathered.
///
/// Throws: Misuse if `size` is 0.
inline auto chunked(std::size_t size, Duration age) {
  detail::require_positive(size, "the size given to flows::chunked");
  return detail::Pipeable([limits = detail::BatchLimits{size, age}]<class Up>(Up upstream) {
    return detail::batches_of<FlowElement<Up>>(std::move(upstream), limits);
  });
}

}  // namespace flows
}  // namespace galpi
