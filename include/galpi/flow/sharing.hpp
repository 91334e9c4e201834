#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <source_location>
#include <utility>

#include <galpi/core/callback.hpp>
#include <galpi/core/duration.hpp>
#include <galpi/flow/detail/stage.hpp>
#include <galpi/flow/shared_flow.hpp>
#include <galpi/flow/state_flow.hpp>
#include <galpi/job/scope.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

namespace detail {
class Sharer;
}

/// When flows::state_in and flows::share_in collect their upstream.
class SharingStarted {
 public:
  /// At once.
  [[nodiscard]] static SharingStarted eagerly() noexcept { return {Mode::eagerly, {}}; }

  /// From the first subscriber on.
  [[nodiscard]] static SharingStarted lazily() noexcept { return {Mode::lazily, {}}; }

  /// From a subscriber's coming until `stop_after` has passed without any, and anew for the next.
  /// What is replayed stays. The sharing coroutine never ends by itself.
  [[nodiscard]] static SharingStarted while_subscribed(Duration stop_after = {}) noexcept {
    return {Mode::while_subscribed, stop_after};
  }

 private:
  friend detail::Sharer;

  enum class Mode : std::uint8_t { eagerly, lazily, while_subscribed };

  SharingStarted(Mode mode, Duration stop_after) noexcept : mode_(mode), stop_after_(stop_after) {}

  Mode mode_;
  Duration stop_after_;
};

namespace detail {

/// Launches the coroutine that calls `collect` whenever `started` and `subscriber_count` say so.
GALPI_API void start_sharing(Scope& scope, SharingStarted started,
                             std::shared_ptr<StateCell> subscriber_count,
                             Callback<Task<>()> collect, std::source_location where);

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

}  // namespace detail

namespace flows {

/// Gives a StateFlow that starts at `initial`, and is set by a child of `scope` that collects the
/// upstream. An error fails that child; subscribers notice nothing.
template <class V>
auto state_in(Scope& scope, SharingStarted started, V initial,
              std::source_location where = std::source_location::current()) {
  return detail::Pipeable([&scope, started, where,
                           initial = std::move(initial)]<class Up>(Up upstream) mutable {
    using T = FlowElement<Up>;
    constexpr bool fits = std::convertible_to<V, T>;
    static_assert(fits, "galpi: flows::state_in needs an initial value of the elements' type");
    if constexpr (fits) {
      const MutableStateFlow<T> state(std::move(initial));
      auto collect = [upstream = std::move(upstream), state] {
        return upstream.feed(detail::SetSink<T>{state});
      };
      detail::start_sharing(scope, started, subscriber_count_of(state), std::move(collect), where);
      return state.as_state_flow();
    }
  });
}

/// Gives a SharedFlow that replays `replay` elements, and is fed by a child of `scope` that
/// collects the upstream. That may run 64 elements ahead of the slowest subscriber, or `replay` if
/// that is more. An error fails the child; subscribers notice nothing.
inline auto share_in(Scope& scope, SharingStarted started, std::size_t replay = 0,
                     std::source_location where = std::source_location::current()) {
  return detail::Pipeable([&scope, started, replay, where]<class Up>(Up upstream) {
    using T = FlowElement<Up>;
    const std::size_t room = detail::default_flow_buffer;
    const MutableSharedFlow<T> shared(replay, replay < room ? room - replay : 0);
    auto collect = [upstream = std::move(upstream), shared] {
      return upstream.feed(detail::PublishSink<T>{shared});
    };
    detail::start_sharing(scope, started, subscriber_count_of(shared), std::move(collect), where);
    return shared.as_shared_flow();
  });
}

}  // namespace flows
}  // namespace galpi
