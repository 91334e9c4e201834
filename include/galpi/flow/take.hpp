#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <utility>

#include <galpi/flow/detail/stage.hpp>

// Operators that end a flow early. Each callable may be plain or suspending. Collections share it,
// so it is called as const.

namespace galpi {

namespace detail {

template <class T, class S>
struct TakeSink {
  Task<> push(T&& element) {
    if (left == 1) return stop_upstream(stopped, down.push(std::move(element)));
    --left;
    return down.push(std::move(element));
  }

  std::size_t left;
  bool& stopped;
  S& down;
};

struct TakeStage {
  template <class Up, class S>
  Task<> feed(const Up& upstream, S sink) const {
    if (count == 0) co_return;
    bool stopped = false;
    co_await until_stopped(upstream.feed(TakeSink<FlowElement<Up>, S>{count, stopped, sink}),
                           stopped);
  }

  std::size_t count;
};

template <class T, class F, class S>
struct TakeWhileSink {
  Task<> push(T&& element) { return judge(test, element, *this); }
  Task<> decide(bool passes, T&& element) {
    if (!passes) return stop_upstream(stopped);
    return down.push(std::move(element));
  }

  const F& test;
  bool& stopped;
  S& down;
};

template <class F>
struct TakeWhileStage {
  template <class Up, class S>
  Task<> feed(const Up& upstream, S sink) const {
    bool stopped = false;
    co_await until_stopped(upstream.feed(TakeWhileSink<FlowElement<Up>, F, S>{test, stopped, sink}),
                           stopped);
  }

  F test;
};

template <class T, class R, class F>
struct TransformWhileSink {
  Task<> push(T&& element) const {
    if constexpr (SuspendsOn<const F, FlowCollector<R>&, T>) {
      return call(std::move(element));
    } else {
      if (std::invoke(body, out, std::move(element))) return {};
      return stop_upstream(stopped);
    }
  }
  Task<> call(T element) const {
    const bool goes_on = static_cast<bool>(co_await std::invoke(body, out, std::move(element)));
    if (!goes_on) co_await stop_upstream(stopped);
  }

  const F& body;
  FlowCollector<R>& out;
  bool& stopped;
};

template <class R, class F>
struct TransformWhileStage {
  template <class Up, class S>
  Task<> feed(const Up& upstream, S sink) const {
    Outlet<R, S> outlet(std::move(sink));
    co_await outlet.open();
    bool stopped = false;
    const TransformWhileSink<FlowElement<Up>, R, F> call{body, outlet.collector(), stopped};
    co_await until_stopped(upstream.feed(call), stopped);
  }

  F body;
};

}  // namespace detail

namespace flows {

/// Ends after `count` elements. With 0, the upstream does not run.
///
/// Cancellation: it unwinds the upstream as cancelled, and waits for that to clean up.
inline auto take(std::size_t count) {
  detail::refuse_negative(count, "the count given to flows::take");
  return detail::Pipeable([count]<class Up>(Up upstream) {
    return detail::add_stage<FlowElement<Up>>(std::move(upstream), detail::TakeStage{count});
  });
}

/// Ends, as take() does, at the first element that fails `test`, and does not emit that.
template <class F>
auto take_while(F test) {
  return detail::Pipeable([test = std::move(test)]<class Up>(Up upstream) mutable {
    constexpr bool fits = detail::Gives<const F, bool, const FlowElement<Up>&>;
    static_assert(
        fits,
        "galpi: flows::take_while needs a callable (const element&) that gives a bool and "
        "is not mutable");
    if constexpr (fits) {
      return detail::add_stage<FlowElement<Up>>(std::move(upstream),
                                                detail::TakeWhileStage<F>{std::move(test)});
    }
  });
}

/// Calls `body(FlowCollector<R>&, element)`, which emits any number of elements in its place, and
/// gives whether to go on. When that is false it ends, as take() does.
template <class R, class F>
auto transform_while(F body) {
  return detail::Pipeable([body = std::move(body)]<class Up>(Up upstream) mutable {
    constexpr bool fits = detail::Gives<const F, bool, FlowCollector<R>&, FlowElement<Up>>;
    static_assert(fits,
                  "galpi: flows::transform_while<R> needs a callable (FlowCollector<R>&, element) "
                  "that gives a bool and is not mutable");
    if constexpr (fits) {
      return detail::add_stage<R>(std::move(upstream),
                                  detail::TransformWhileStage<R, F>{std::move(body)});
    }
  });
}

}  // namespace flows
}  // namespace galpi
