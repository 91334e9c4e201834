#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

#include <galpi/job/returnable.hpp>
#include <galpi/job/scopes.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/select/detail/refusals.hpp>

namespace galpi {

namespace detail {

/// Finds the first of some jobs to complete. That one cancels the others before its thread goes on,
/// so that none of them takes something more that it could not pass on.
///
/// Lifetime: it must outlive the runners' scope.
class GALPI_API Referee {
 public:
  /// Starts the jobs, which are lazy.
  void start(std::vector<Job> jobs);

  /// Once the scope has completed: gives the winner's index, or throws its error.
  [[nodiscard]] std::size_t winner() const;

 private:
  // A completion callback would count as having seen a loser's error.
  struct Runner final : JobListener {
    Runner(Referee& owner, Job lazy) noexcept : referee(&owner), job(std::move(lazy)) {}
    void on_job_event(HeldLock& lock) noexcept override;

    Referee* referee;
    Job job;
  };

  void on_completed(const Runner& runner) noexcept;

  std::vector<Runner> runners_;
  std::atomic<const Runner*> winner_{nullptr};
};

/// `enter(scope, runners)` makes the runners. The losers' values go with their Deferreds.
template <class T, class Enter>
Task<T> run_race(Enter enter, Deferred<T>* keep_winner) {
  std::vector<Deferred<T>> runners;
  Referee referee;
  co_await supervisor_scope([&](Scope& scope) {
    enter(scope, runners);
    referee.start(std::vector<Job>(runners.begin(), runners.end()));
  });
  const Deferred<T>& winner = runners[referee.winner()];
  if (keep_winner) *keep_winner = winner;
  co_return winner.take_completed();
}

/// The work of a race that has a returnable body.
template <class T, class Enter>
class RaceWork {
 public:
  explicit RaceWork(Enter enter) : enter_(std::move(enter)) {}

  Task<T> run() { return run_race<T>(std::move(enter_), &winner_); }
  void give_back(T&& value) noexcept { galpi::give_back(winner_, std::move(value)); }

 private:
  Enter enter_;
  Deferred<T> winner_;
};

template <class T, bool IsReturnable, class Enter>
auto make_race(Enter enter) {
  if constexpr (IsReturnable) {
    return ReturnableTask<RaceWork<T, Enter>>(RaceWork<T, Enter>(std::move(enter)));
  } else {
    return run_race<T>(std::move(enter), nullptr);
  }
}

}  // namespace detail

/// Runs the bodies concurrently. The first to end wins, also by failing: the others are cancelled
/// at that moment and joined, and its value is given. One that has not begun by then never does.
/// A loser that has a value all the same gives it back if it is a ReturnableBody, such as
/// `channel.receive()`. Any other loser's value is destroyed.
///
/// The result is a Task. With a ReturnableBody it is a ReturnableOperation that converts to one.
///
/// Cancellation: cancels them all, and waits for them. All are then losers.
/// Throws: the winner's error, with the losers' in suppressed_errors(); if the winner succeeds,
///   theirs are reported as unhandled. Misuse if a range is empty.
template <Body First, Body... Rest>
[[nodiscard]] auto race(First&& first, Rest&&... rest) {
  static_assert((std::same_as<BodyResult<First>, BodyResult<Rest>> && ...),
                "galpi: all the bodies of a race must give the same type");
  detail::check_awaited_bodies<First, Rest...>();
  constexpr bool is_returnable = (ReturnableBody<First> || ... || ReturnableBody<Rest>);
  return detail::make_race<BodyResult<First>, is_returnable>(
      [first = std::forward<First>(first), ... rest = std::forward<Rest>(rest)](
          Scope& scope, auto& runners) mutable {
        runners.push_back(scope.async(CoroutineStart::lazy, std::move(first)));
        (runners.push_back(scope.async(CoroutineStart::lazy, std::move(rest))), ...);
      });
}

template <std::ranges::input_range Bodies>
  requires Body<std::ranges::range_value_t<Bodies>>
[[nodiscard]] auto race(Bodies bodies) {
  using B = std::ranges::range_value_t<Bodies>;
  return detail::make_race<BodyResult<B>, ReturnableBody<B>>(
      [bodies = std::move(bodies)](Scope& scope, auto& runners) mutable {
        for (auto&& body : bodies) {
          runners.push_back(scope.async(CoroutineStart::lazy, std::move(body)));
        }
      });
}

using detail::refusals::race;

}  // namespace galpi
