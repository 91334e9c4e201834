#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <utility>

#include <galpi/channel/channel.hpp>
#include <galpi/core/async_generator.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/flow/detail/producer.hpp>
#include <galpi/flow/detail/stage.hpp>
#include <galpi/flow/flow.hpp>
#include <galpi/job/current.hpp>
#include <galpi/job/owned_scope.hpp>

namespace galpi {

namespace detail {

/// A generator that waits for the one collection that can have it.
template <class T>
class UncollectedGenerator {
 public:
  explicit UncollectedGenerator(AsyncGenerator<T> generator) noexcept
      : generator_(std::move(generator)) {}

  Task<> emit_into(FlowCollector<T>& out) {
    if (is_taken_.exchange(true)) {
      throw Misuse(
          "a flow made from an AsyncGenerator can be collected only once. To start it anew, write "
          "`flow<T>([](auto& out) { return out.emit_all(as_flow(make_generator())); })`");
    }
    AsyncGenerator<T> generator = std::move(generator_);
    for (;;) {
      std::optional<T> element = co_await generator.next();
      if (!element) co_return;
      co_await out.emit(std::move(*element));
    }
  }

 private:
  AsyncGenerator<T> generator_;
  std::atomic<bool> is_taken_{false};
};

/// Collects `upstream` into `elements`, and goes on after each only when that is asked for.
/// `Demand` is a parameter so that only a program which uses this compiles its channel.
template <class T, class Demand>
Task<> feed_on_demand(Flow<T> upstream, SendChannel<T> elements, ReceiveChannel<Demand> demand) {
  const auto hand_over = [&](T element) -> Task<> {
    co_await elements.send(std::move(element));
    co_await demand.receive();
  };
  co_await for_each_in(upstream, hand_over);
}

// A flow may emit from inside scopes, which cannot be set aside between two pulls as one frame can.
// So it runs as a job, which this frame owns.
template <class T, class Demand = Signal>
AsyncGenerator<T> pull_from(Flow<T> upstream, Context extra) {
  const Channel<T> elements(1);
  const Channel<Demand> demand(1);
  const Context pullers = co_await current_context();
  CoroutineScope scope(pullers + extra);
  const Deferred<> collection =
      scope.async(feed_on_demand<T, Demand>(std::move(upstream), elements, demand));
  scope.close().invoke_on_completion([elements](const Result<>& /*outcome*/) { elements.close(); });
  for (;;) {
    Result<std::optional<T>> pulled = co_await outcome_of(elements.next());
    // This spares the scope's destructor a blocking wait.
    if (!pulled.is_success()) co_await non_cancellable(scope.cancel_and_join());
    std::optional<T> element = co_await unwrap(std::move(pulled));
    if (!element) break;
    co_yield std::move(*element);
    static_cast<void>(demand.try_send(Demand()));
  }
  if (const auto ending = collection.outcome(); ending && ending->is_cancelled()) {
    throw_abandoned(
        "the flow behind this AsyncGenerator was cancelled, as happens when the dispatcher of the "
        "first next() closes. To pull it in several calls of run_blocking, give it a dispatcher "
        "that lasts: `flows::to_generator(dispatchers::cpu())`");
  }
  co_await collection.await();
}

}  // namespace detail

/// A flow of what `generator` has yet to yield. The body runs in the collector's coroutine, and is
/// destroyed when the collection ends.
///
/// Throws: Misuse from a second collection.
template <class T>
[[nodiscard]] auto as_flow(AsyncGenerator<T> generator) {
  auto source = std::make_shared<detail::UncollectedGenerator<T>>(std::move(generator));
  return flow<T>([source](FlowCollector<T>& out) { return source->emit_into(out); });
}

namespace flows {

/// Gives an AsyncGenerator of the flow's elements. The collection begins at the first next(), in
/// that caller's context with `context` added, and each emit lasts until the next element is asked
/// for. The flow's error is thrown from next().
///
/// Cancellation: a next() that is cancelled cancels the collection, and waits for it to end.
/// Lifetime: the generator owns the collection, as a CoroutineScope would. Dropping it cancels the
///   collection, and blocks until that and its cleanups have ended.
/// Throws: Abandoned from next() if the collection's dispatcher has closed.
inline auto to_generator(Context context = {}) {
  return detail::Pipeable([context = std::move(context)]<class Up>(Up upstream) {
    return detail::pull_from<FlowElement<Up>>(std::move(upstream), context);
  });
}

}  // namespace flows
}  // namespace galpi
