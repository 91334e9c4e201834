#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <optional>
#include <utility>

#include <galpi/flow/detail/stage.hpp>
#include <galpi/support/copyable.hpp>

// Operators that let some elements by. Each test may be plain or suspending. Collections share it,
// so it is called as const.

namespace galpi {

namespace detail {

template <class T, class F, class S>
struct FilterSink {
  Task<> push(T&& element) { return judge(test, element, *this); }
  Task<> decide(bool passes, T&& element) {
    if (!passes) return {};
    return down.push(std::move(element));
  }

  F test;
  S down;
};

struct AfterCount {
  template <class T>
  bool operator()(const T& /*element*/) noexcept {
    if (left == 0) return true;
    --left;
    return false;
  }

  std::size_t left;
};

template <class T, class F, class S>
struct DropWhileSink {
  Task<> push(T&& element) {
    if (is_open) return down.push(std::move(element));
    return judge(test, element, *this);
  }
  Task<> decide(bool drops, T&& element) {
    if (drops) return {};
    is_open = true;
    return down.push(std::move(element));
  }

  F test;
  S down;
  bool is_open = false;
};

template <class T, class F, class S>
struct DistinctSink {
  Task<> push(T&& element) {
    if (!last) return decide(false, std::move(element));
    return judge(*this, element, *this);
  }
  auto operator()(const T& element) const { return std::invoke(are_same, *last, element); }
  Task<> decide(bool is_repeat, T&& element) {
    if (is_repeat) return {};
    last.emplace(element);
    return down.push(std::move(element));
  }

  F are_same;
  S down;
  std::optional<T> last = std::nullopt;
};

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

}  // namespace detail

namespace flows {

/// Keeps the elements that pass `test`.
template <class F>
auto filter(F test) {
  return detail::Pipeable([test = std::move(test)]<class Up>(Up upstream) mutable {
    constexpr bool fits = detail::Gives<const F, bool, const FlowElement<Up>&>;
    static_assert(fits,
                  "galpi: flows::filter needs a callable (const element&) that gives a bool and is "
                  "not mutable");
    if constexpr (fits) {
      return detail::add_stage<FlowElement<Up>>(
          std::move(upstream),
          detail::WrappingStage<detail::FilterSink, const F&>{std::move(test)});
    }
  });
}

/// Drops each element for which `are_same(last one emitted, element)`. It keeps a copy of that one.
template <class F = std::equal_to<>>
auto distinct_until_changed(F are_same = {}) {
  return detail::Pipeable([are_same = std::move(are_same)]<class Up>(Up upstream) mutable {
    using T = FlowElement<Up>;
    constexpr bool fits =
        detail::is_copyable<T>() && detail::Gives<const F, bool, const T&, const T&>;
    static_assert(fits,
                  "galpi: flows::distinct_until_changed needs elements that can be copied, and "
                  "either their == or a callable that compares two");
    if constexpr (fits) {
      return detail::add_stage<T>(
          std::move(upstream),
          detail::WrappingStage<detail::DistinctSink, const F&>{std::move(are_same)});
    }
  });
}

/// Drops the first `count` elements.
inline auto drop(std::size_t count) {
  return detail::Pipeable([count]<class Up>(Up upstream) {
    return detail::add_stage<FlowElement<Up>>(
        std::move(upstream),
        detail::WrappingStage<detail::FilterSink, detail::AfterCount>{{count}});
  });
}

/// Drops elements until one fails `test`.
template <class F>
auto drop_while(F test) {
  return detail::Pipeable([test = std::move(test)]<class Up>(Up upstream) mutable {
    constexpr bool fits = detail::Gives<const F, bool, const FlowElement<Up>&>;
    static_assert(
        fits,
        "galpi: flows::drop_while needs a callable (const element&) that gives a bool and "
        "is not mutable");
    if constexpr (fits) {
      return detail::add_stage<FlowElement<Up>>(
          std::move(upstream),
          detail::WrappingStage<detail::DropWhileSink, const F&>{std::move(test)});
    }
  });
}

/// Ends after `count` elements. With 0, the upstream does not run.
///
/// Cancellation: it unwinds the upstream as cancelled, and waits for that to clean up.
inline auto take(std::size_t count) {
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

}  // namespace flows
}  // namespace galpi
