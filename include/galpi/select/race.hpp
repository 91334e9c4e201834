#pragma once

#include <concepts>
#include <cstddef>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

#include <galpi/job/scopes.hpp>

namespace galpi {

namespace detail {

/// Waits for the first of `runners` to complete, cancels and joins the rest, and gives its index.
Task<std::size_t> settle_race(std::vector<Job> runners);

/// `enter(scope, runners)` launches the runners.
template <class T, class Enter>
Task<T> run_race(Enter enter) {
  std::vector<Deferred<T>> runners;
  const std::size_t winner = co_await supervisor_scope([&](Scope& scope) {
    enter(scope, runners);
    return settle_race(std::vector<Job>(runners.begin(), runners.end()));
  });
  co_return runners[winner].take_completed();
}

}  // namespace detail

/// Runs the bodies concurrently. The first to end wins, also by failing: the others are cancelled
/// and joined, and its value is given. A loser's value is destroyed.
///
/// Cancellation: cancels them all, and waits for them.
/// Throws: the winner's error, with the losers' in suppressed_errors(); if the winner succeeds,
///   theirs are reported as unhandled. Misuse if a range is empty.
template <Body First, Body... Rest>
Task<BodyResult<First>> race(First&& first, Rest&&... rest) {
  static_assert((std::same_as<BodyResult<First>, BodyResult<Rest>> && ...),
                "galpi: all the bodies of a race must give the same type");
  detail::check_awaited_bodies<First, Rest...>();
  return detail::run_race<BodyResult<First>>(
      [first = std::forward<First>(first), ... rest = std::forward<Rest>(rest)](
          Scope& scope, auto& runners) mutable {
        runners.push_back(scope.async(std::move(first)));
        (runners.push_back(scope.async(std::move(rest))), ...);
      });
}

template <std::ranges::input_range Bodies>
  requires Body<std::ranges::range_value_t<Bodies>>
auto race(Bodies bodies) {
  return detail::run_race<BodyResult<std::ranges::range_value_t<Bodies>>>(
      [bodies = std::move(bodies)](Scope& scope, auto& runners) mutable {
        for (auto&& body : bodies) runners.push_back(scope.async(std::move(body)));
      });
}

}  // namespace galpi
