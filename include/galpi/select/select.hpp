#pragma once

#include <array>
#include <concepts>
#include <ranges>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <galpi/platform/compiler.hpp>
#include <galpi/select/clause.hpp>
#include <galpi/select/detail/refusals.hpp>

namespace galpi {

namespace detail {

enum class Bias : bool { first_ready, none };

/// Waits for one of some clauses, and gives the winner. It may reorder the pointers.
class [[nodiscard("nothing happens without co_await")]] GALPI_API Selection final : private Waiter {
 public:
  Selection(std::span<Clause*> clauses, Bias bias) noexcept : clauses_(clauses), bias_(bias) {}

  bool suspend(Caller caller);
  Clause* resume() noexcept;

 private:
  friend Clause;
  using Entry = Clause::Entry;

  Entry enter_all(Caller caller);
  void withdraw_all() noexcept;
  void finish() noexcept;

  void on_cancel() noexcept override;
  void on_lost() noexcept override;
  [[nodiscard]] std::string describe() const override;

  std::span<Clause*> clauses_;
  Clause* winner_ = nullptr;
  Bias bias_;
};

template <class R, class... Cases>
Task<R> select_among(Bias bias, Cases... cases) {
  std::array<Clause*, sizeof...(Cases)> clauses{&cases.clause()...};
  Clause* const winner = co_await Selection(clauses, bias);
  Task<R> handler;
  static_cast<void>(((&cases.clause() == winner && (handler = cases.run_handler(), true)) || ...));
  co_return co_await handler;
}

template <class Case>
Task<CaseResult<Case>> select_in(Bias bias, std::vector<Case> cases) {
  std::vector<Clause*> clauses;
  clauses.reserve(cases.size());
  for (Case& each : cases) clauses.push_back(&each.clause());
  Clause* const winner = co_await Selection(clauses, bias);
  auto won = cases.begin();
  while (&won->clause() != winner) ++won;
  co_return co_await won->run_handler();
}

template <class First, class... Rest>
auto select_listed(Bias bias, First first, Rest... rest) {
  static_assert((std::same_as<CaseResult<First>, CaseResult<Rest>> && ...),
                "galpi: all the handlers of a select must give the same type");
  return select_among<CaseResult<First>>(bias, std::move(first), std::move(rest)...);
}

template <class Cases>
auto select_ranged(Bias bias, Cases cases) {
  using Case = std::ranges::range_value_t<Cases>;
  if constexpr (std::same_as<Cases, std::vector<Case>>) {
    return select_in(bias, std::move(cases));
  } else {
    std::vector<Case> owned;
    for (auto&& each : cases) owned.push_back(std::move(each));
    return select_in(bias, std::move(owned));
  }
}

template <class T>
concept SelectableRange = std::ranges::input_range<T> && Selectable<std::ranges::range_value_t<T>>;

}  // namespace detail

/// Waits for the first of its cases to become ready, runs that one's handler, and gives its result.
/// Exactly one clause takes effect. Of those that are ready at once, the first in order wins.
///
/// Cancellation: cancellable and prompt while it waits. If a clause is ready at once, it checks
///   only if the budget is spent.
/// Lifetime: it consumes its cases, also those of a range.
/// Throws: what the winning clause or its handler throws; Misuse if a range is empty.
template <Selectable First, Selectable... Rest>
Task<detail::CaseResult<First>> select(First first, Rest... rest) {
  return detail::select_listed(detail::Bias::first_ready, std::move(first), std::move(rest)...);
}
template <detail::SelectableRange Cases>
auto select(Cases cases) {
  return detail::select_ranged(detail::Bias::first_ready, std::move(cases));
}

/// As select, but of the clauses that are ready at once, each is as likely to win.
template <Selectable First, Selectable... Rest>
Task<detail::CaseResult<First>> select_unbiased(First first, Rest... rest) {
  return detail::select_listed(detail::Bias::none, std::move(first), std::move(rest)...);
}
template <detail::SelectableRange Cases>
auto select_unbiased(Cases cases) {
  return detail::select_ranged(detail::Bias::none, std::move(cases));
}

using detail::refusals::select;
using detail::refusals::select_unbiased;

}  // namespace galpi
