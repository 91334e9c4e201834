#pragma once

#include <concepts>
#include <cstddef>
#include <optional>
#include <source_location>
#include <utility>

#include <galpi/core/callback.hpp>
#include <galpi/flow/detail/channel_source.hpp>
#include <galpi/flow/shared_flow.hpp>
#include <galpi/flow/sharing_started.hpp>
#include <galpi/flow/state_flow.hpp>
#include <galpi/flow/terminals.hpp>
#include <galpi/job/deferred.hpp>
#include <galpi/job/scope.hpp>
#include <galpi/platform/compiler.hpp>

// Operators that make a cold flow hot. A buffer, conflate or flow_on just before one configures it,
// and adds no channel.

namespace galpi {

namespace detail {

/// What a sharing coroutine does, whatever the type of the elements.
struct SharingWork {
  Context context;
  StateFlow<std::size_t> subscription_count;
  Callback<Task<>()> collect;
  Callback<void()> reset;
};

GALPI_API void start_sharing(Scope& scope, SharingStarted started, SharingWork work,
                             std::source_location where);

template <class T>
struct SetSink {
  Task<> push(T&& element) const {
    state.set(std::move(element));
    return {};
  }

  const MutableStateFlow<T>& state;
};

template <class T>
struct PublishSink {
  Task<> push(T&& element) const { return shared.emit(std::move(element)); }

  const MutableSharedFlow<T>& shared;
};

template <class T>
Task<> share_from_first(Flow<T> upstream, CompletableDeferred<std::optional<StateFlow<T>>> result) {
  std::optional<MutableStateFlow<T>> state;
  const auto set = [&](T&& element) {
    if (state) return state->set(std::move(element));
    result.complete(state.emplace(std::move(element)).as_state_flow());
  };
  const Result<> outcome = co_await outcome_of(for_each_in(upstream, set));
  if (outcome.is_success()) result.complete(std::nullopt);
  // The scope gets the error, so the deferred must not report it if its caller has gone.
  if (outcome.is_failure() && result.complete_exceptionally(outcome.error())) {
    static_cast<void>(result.outcome());
  }
  co_await unwrap(outcome);
}

template <class T>
Task<StateFlow<T>> state_from_first(Scope& scope, Flow<T> flow, std::source_location where) {
  using Answer = std::optional<StateFlow<T>>;
  const CompletableDeferred<Answer> result(where);
  auto [upstream, buffering] = ChannelSource<T>::unbuffered(std::move(flow));
  const Job child =
      scope.launch(buffering.context, share_from_first<T>(std::move(upstream), result), where)
          .observer();
  child.invoke_on_completion([result, child](const Result<>& outcome) {
    if (outcome.is_cancelled()) result.cancel(child.cancel_reason());
  });
  const Answer state = co_await result.await();
  if (!state) throw_no_element("state_in");
  co_return *state;
}

}  // namespace detail

namespace flows {

/// Gives a StateFlow that starts at `initial`, and is set by a child of `scope` that collects the
/// upstream. An error fails that child; subscribers notice nothing.
template <class V>
auto state_in(Scope& scope, SharingStarted started, V initial,
              std::source_location where = std::source_location::current()) {
  return detail::Pipeable([&scope, started = std::move(started), where,
                           initial = std::move(initial)]<class Up>(Up upstream) mutable {
    using T = FlowElement<Up>;
    constexpr bool fits = std::convertible_to<V, T>;
    static_assert(
        fits,
        "galpi: flows::state_in needs an initial value of the elements' type. For one that means "
        "'nothing yet', first map the elements to a std::optional or a std::variant.");
    if constexpr (fits) {
      const MutableStateFlow<T> state(std::move(initial));
      auto shared = detail::ChannelSource<T>::unbuffered(std::move(upstream));
      auto collect = [source = std::move(shared.first), state] {
        return source.feed(detail::SetSink<T>{state});
      };
      auto reset = [state, first = state.value()] { state.set(first); };
      detail::start_sharing(
          scope, started,
          {shared.second.context, state.subscription_count(), std::move(collect), std::move(reset)},
          where);
      return state.as_state_flow();
    }
  });
}

/// A terminal: collects the upstream in a child of `scope`, waits for the first element, and gives
/// a StateFlow that starts with it.
///
/// Cancellation: cancellable, which leaves the child running.
/// Throws: NoSuchElement if the upstream completes without one; its error, which fails the child
///   too; Abandoned if the child is cancelled first.
inline auto state_in(Scope& scope, std::source_location where = std::source_location::current()) {
  return detail::Pipeable([&scope, where]<class Up>(Up upstream) {
    return detail::state_from_first<FlowElement<Up>>(scope, std::move(upstream), where);
  });
}

/// Gives a SharedFlow that replays `replay` elements, and is fed by a child of `scope` that
/// collects the upstream. That may run 64 elements ahead of the slowest subscriber, or `replay` if
/// that is more; after buffer(n), `replay + n`. An error fails the child; subscribers notice
/// nothing.
inline auto share_in(Scope& scope, SharingStarted started, std::size_t replay = 0,
                     std::source_location where = std::source_location::current()) {
  return detail::Pipeable(
      [&scope, started = std::move(started), replay, where]<class Up>(Up upstream) {
        using T = FlowElement<Up>;
        auto unbuffered = detail::ChannelSource<T>::unbuffered(std::move(upstream));
        const detail::Buffering& buffering = unbuffered.second;
        const MutableSharedFlow<T> shared(replay, buffering.capacity_beyond(replay),
                                          buffering.overflow);
        auto collect = [source = std::move(unbuffered.first), shared] {
          return source.feed(detail::PublishSink<T>{shared});
        };
        auto reset = [shared] { shared.reset_replay_cache(); };
        detail::start_sharing(
            scope, started,
            {buffering.context, shared.subscription_count(), std::move(collect), std::move(reset)},
            where);
        return shared.as_shared_flow();
      });
}

}  // namespace flows
}  // namespace galpi
