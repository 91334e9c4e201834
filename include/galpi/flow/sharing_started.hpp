#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include <galpi/core/callback.hpp>
#include <galpi/core/duration.hpp>
#include <galpi/flow/state_flow.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

namespace detail {
class Sharer;
}

/// What a SharingStarted tells the coroutine that shares a flow. A repeated command has no effect.
enum class SharingCommand : std::uint8_t {
  start,  ///< Collect the upstream.
  stop,   ///< Cancel that, and keep what is replayed.
  /// Cancel it too, and forget what is replayed. A state flow goes back to its initial value.
  stop_and_reset_replay_cache,
};

/// When flows::state_in and flows::share_in collect their upstream.
class GALPI_API SharingStarted {
 public:
  /// A policy of your own: `commands(subscription_count)` gives a flow of SharingCommand. The
  /// sharing coroutine ends when that flow, and the work of its last command, have.
  template <class F>
    requires(std::invocable<const F&, StateFlow<std::size_t>> || requires { &F::operator(); })
  SharingStarted(F commands) : mode_(Mode::custom) {
    constexpr bool fits =
        std::is_invocable_r_v<Flow<SharingCommand>, const F&, StateFlow<std::size_t>>;
    static_assert(fits,
                  "galpi: a SharingStarted of your own is a callable (StateFlow<std::size_t>) that "
                  "gives a flow of SharingCommand and is not mutable");
    if constexpr (fits) commands_ = std::make_shared<const Commands>(std::move(commands));
  }

  /// At once.
  [[nodiscard]] static SharingStarted eagerly() noexcept { return {Mode::eagerly, {}, {}}; }

  /// From the first subscriber on.
  [[nodiscard]] static SharingStarted lazily() noexcept { return {Mode::lazily, {}, {}}; }

  /// From a subscriber's coming until `stop_after` has passed without any, and anew for the next.
  /// What is replayed stays. The sharing coroutine never ends by itself.
  [[nodiscard]] static SharingStarted while_subscribed(Duration stop_after = {}) noexcept {
    return while_subscribed(stop_after, Duration::forever());
  }

  /// The same, but what is replayed is reset once it has been stopped for `replay_expiry`.
  [[nodiscard]] static SharingStarted while_subscribed(Duration stop_after,
                                                       Duration replay_expiry) noexcept {
    return {Mode::while_subscribed, stop_after, replay_expiry};
  }

  /// What this policy commands, for a policy of your own that builds on it.
  [[nodiscard]] Flow<SharingCommand> command(
      const StateFlow<std::size_t>& subscription_count) const;

 private:
  friend detail::Sharer;

  using Commands = detail::Callback<Flow<SharingCommand>(StateFlow<std::size_t>)>;
  enum class Mode : std::uint8_t { eagerly, lazily, while_subscribed, custom };

  SharingStarted(Mode mode, Duration stop_after, Duration replay_expiry) noexcept
      : mode_(mode), stop_after_(stop_after), replay_expiry_(replay_expiry) {}

  Mode mode_;
  Duration stop_after_;
  Duration replay_expiry_;
  std::shared_ptr<const Commands> commands_;
};

}  // namespace galpi
