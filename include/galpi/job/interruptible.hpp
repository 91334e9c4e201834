#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <galpi/job/scopes.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/stop_token.hpp>

namespace galpi {

/// The token that is stopped when `job` is cancelled or fails.
///
/// Threading: callable from any thread.
[[nodiscard]] GALPI_API stop_token stop_token_of(const Job& job);

/// Runs the blocking call `block(stop_token)` as with_context(context) would, usually on
/// dispatchers::io(), and gives its value.
///
/// Cancellation: stops the token. The caller waits until the block has returned or has thrown
///   Cancelled, and then unwinds.
template <std::invocable<stop_token> Block>
[[nodiscard]] auto run_interruptible(Context context, Block&& block) {
  detail::refuse_what_gcc12_corrupts<Block>();
  auto body = [block = std::forward<Block>(block)](Scope& scope) mutable -> decltype(auto) {
    return block(stop_token_of(scope.job()));
  };
  return detail::ScopeCall<decltype(body)>(detail::ScopeKind::with_context, std::move(context),
                                           std::move(body));
}

/// The same on the caller's own dispatcher.
template <std::invocable<stop_token> Block>
[[nodiscard]] auto run_interruptible(Block&& block) {
  return run_interruptible({}, std::forward<Block>(block));
}

}  // namespace galpi
