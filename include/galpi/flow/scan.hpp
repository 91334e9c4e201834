#pragma once

#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

#include <galpi/flow/detail/stage.hpp>
#include <galpi/support/copyable.hpp>

// Operators that emit a running total. Each step may be plain or suspending. Collections share it,
// so it is called as const.

namespace galpi {

namespace detail {

/// Replaces `total` with `step(total, element)`, and then pushes a copy of it if S is a sink.
template <class T, class A, class F, class S>
struct AccumulateSink {
  Task<> push(T&& element) {
    if constexpr (SuspendsOn<F, A, T>) {
      return step_later(std::move(element));
    } else {
      // The step may return a reference to what it was given.
      total = static_cast<A>(std::invoke(step, std::move(total), std::move(element)));
      return report();
    }
  }
  Task<> step_later(T element) {
    A next = static_cast<A>(co_await std::invoke(step, std::move(total), std::move(element)));
    total = std::move(next);
    if (Task<> rest = report(); rest.valid()) co_await rest;
  }
  Task<> report() {
    if constexpr (std::is_void_v<S>) {
      return {};
    } else {
      return down->push(static_cast<A>(total));
    }
  }

  A& total;
  F& step;
  S* down = nullptr;
};

template <class A, class F>
struct ScanStage {
  template <class Up, class S>
  Task<> feed(const Up& upstream, S sink) const {
    A total = initial;
    AccumulateSink<FlowElement<Up>, A, const F, S> accumulate{total, step, &sink};
    if (Task<> rest = accumulate.report(); rest.valid()) co_await rest;
    co_await upstream.feed(accumulate);
  }

  A initial;
  F step;
};

/// An AccumulateSink whose total starts as the first element.
template <class T, class F, class S>
struct ReduceSink {
  Task<> push(T&& element) {
    if (rest) return rest->push(std::move(element));
    return rest.emplace(AccumulateSink<T, T, F, S>{total.emplace(std::move(element)), step, down})
        .report();
  }

  std::optional<T>& total;
  F& step;
  S* down = nullptr;
  std::optional<AccumulateSink<T, T, F, S>> rest = std::nullopt;
};

template <class F>
struct RunningReduceStage {
  template <class Up, class S>
  Task<> feed(const Up& upstream, S sink) const {
    std::optional<FlowElement<Up>> total;
    const ReduceSink<FlowElement<Up>, const F, S> reduce{total, step, &sink};
    co_await upstream.feed(reduce);
  }

  F step;
};

}  // namespace detail

namespace flows {

/// Emits `initial`, and then each running total, which is `step(total, element)`.
template <class A, class F>
auto scan(A initial, F step) {
  return detail::Pipeable([initial = std::move(initial),
                           step = std::move(step)]<class Up>(Up upstream) mutable {
    constexpr bool fits = detail::is_copyable<A>() && detail::Gives<const F, A, A, FlowElement<Up>>;
    static_assert(fits,
                  "galpi: flows::scan, or running_fold, needs a total that can be copied, and a "
                  "callable (total, element) that gives the next total and is not mutable");
    if constexpr (fits) {
      return detail::add_stage<A>(std::move(upstream),
                                  detail::ScanStage<A, F>{std::move(initial), std::move(step)});
    }
  });
}

/// Another name for scan().
template <class A, class F>
auto running_fold(A initial, F step) {
  return scan(std::move(initial), std::move(step));
}

/// As scan(), starting with the first element. An empty flow stays empty.
template <class F>
auto running_reduce(F step) {
  return detail::Pipeable([step = std::move(step)]<class Up>(Up upstream) mutable {
    using T = FlowElement<Up>;
    constexpr bool fits = detail::is_copyable<T>() && detail::Gives<const F, T, T, T>;
    static_assert(fits,
                  "galpi: flows::running_reduce needs elements that can be copied, and a callable "
                  "(total, element) that gives the next total and is not mutable");
    if constexpr (fits) {
      return detail::add_stage<T>(std::move(upstream),
                                  detail::RunningReduceStage<F>{std::move(step)});
    }
  });
}

}  // namespace flows
}  // namespace galpi
