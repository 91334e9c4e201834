#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include <galpi/flow/detail/stage.hpp>
#include <galpi/flow/scan.hpp>
#include <galpi/sync/detail/call_for_value.hpp>

// Operators that change elements, one after another, in the collector's coroutine; those that
// keep a total are in scan.hpp. Each callable may be plain or suspending. Collections share it, so
// it is called as const.

namespace galpi {

/// An element of flows::with_index().
template <class T>
struct IndexedValue {
  bool operator==(const IndexedValue&) const = default;

  std::size_t index;
  T value;
};

namespace detail {

template <class T, class F, class S>
struct MapSink {
  using Out = ValueFrom<F, T>;

  Task<> push(T&& element) {
    if constexpr (SuspendsOn<F, T>) {
      return map_later(std::move(element));
    } else {
      return down.push(static_cast<Out>(std::invoke(change, std::move(element))));
    }
  }
  Task<> map_later(T element) {
    Out changed = co_await std::invoke(change, std::move(element));
    if (Task<> rest = down.push(std::move(changed)); rest.valid()) co_await rest;
  }

  F change;
  S down;
};

struct Numbering {
  template <class T>
  IndexedValue<T> operator()(T element) {
    return {next++, std::move(element)};
  }

  std::size_t next = 0;
};

template <class T, class F, class S>
struct FlattenSink {
  Task<> push(T&& element) { return flatten(std::move(element)); }
  Task<> flatten(T element) {
    const ValueFrom<F, T> inner = co_await call_for_value(expand, std::move(element));
    co_await inner.feed(SinkRef<S>{down});
  }

  F expand;
  S down;
};

/// F gives a flow for a T.
template <class F, class T>
concept GivesFlow = std::invocable<const F&, T> && AnyFlow<CallResult<const F, T>>;

template <class R, class F>
struct TransformStage {
  template <class Up, class S>
  Task<> feed(const Up& upstream, S sink) const {
    using T = FlowElement<Up>;
    Outlet<R, S> outlet(std::move(sink));
    co_await outlet.open();
    const auto call = [&](T&& element) {
      return std::invoke(body, outlet.collector(), std::move(element));
    };
    co_await upstream.feed(CallSink<T, decltype(call)>{call});
  }

  F body;
};

template <class T, class S>
struct ChunkSink {
  Task<> push(T&& element) const {
    chunk.push_back(std::move(element));
    if (chunk.size() < size) return {};
    return down.push(std::exchange(chunk, {}));
  }

  std::vector<T>& chunk;
  std::size_t size;
  S& down;
};

struct ChunkStage {
  template <class Up, class S>
  Task<> feed(const Up& upstream, S sink) const {
    std::vector<FlowElement<Up>> chunk;
    co_await upstream.feed(ChunkSink<FlowElement<Up>, S>{chunk, size, sink});
    if (chunk.empty()) co_return;
    if (Task<> rest = sink.push(std::move(chunk)); rest.valid()) co_await rest;
  }

  std::size_t size;
};

}  // namespace detail

namespace flows {

/// Replaces each element with `change(element)`.
template <class F>
auto map(F change) {
  return detail::Pipeable([change = std::move(change)]<class Up>(Up upstream) mutable {
    constexpr bool fits = detail::GivesValue<const F, FlowElement<Up>>;
    static_assert(fits,
                  "galpi: flows::map needs a callable (element) that gives a value and is not "
                  "mutable");
    if constexpr (fits) {
      return detail::add_stage<detail::ValueFrom<const F, FlowElement<Up>>>(
          std::move(upstream), detail::WrappingStage<detail::MapSink, const F&>{std::move(change)});
    }
  });
}

/// Calls `body(FlowCollector<R>&, element)`, which emits any number of elements in its place.
template <class R, class F>
auto transform(F body) {
  return detail::Pipeable([body = std::move(body)]<class Up>(Up upstream) mutable {
    constexpr bool fits = std::invocable<const F&, FlowCollector<R>&, FlowElement<Up>>;
    static_assert(
        fits,
        "galpi: flows::transform<R> needs a callable (FlowCollector<R>&, element) that is "
        "not mutable");
    if constexpr (fits) {
      return detail::add_stage<R>(std::move(upstream),
                                  detail::TransformStage<R, F>{std::move(body)});
    }
  });
}

/// Emits all of the flow `expand(element)` before it takes the next element.
template <class F>
auto flat_map_concat(F expand) {
  return detail::Pipeable([expand = std::move(expand)]<class Up>(Up upstream) mutable {
    constexpr bool fits = detail::GivesFlow<F, FlowElement<Up>>;
    static_assert(fits,
                  "galpi: flows::flat_map_concat needs a callable (element) that gives a flow and "
                  "is not mutable");
    if constexpr (fits) {
      return detail::add_stage<FlowElement<CallResult<const F, FlowElement<Up>>>>(
          std::move(upstream),
          detail::WrappingStage<detail::FlattenSink, const F&>{std::move(expand)});
    }
  });
}

/// For a flow of flows: emits all of each before it takes the next.
inline auto flatten_concat() {
  return detail::Pipeable([]<class Up>(Up upstream) {
    constexpr bool fits = AnyFlow<FlowElement<Up>>;
    static_assert(fits,
                  "galpi: flows::flatten_concat needs a flow of flows. To make a flow of each "
                  "element, use flows::flat_map_concat");
    if constexpr (fits) return flat_map_concat(std::identity())(std::move(upstream));
  });
}

/// Gives each element with its place, from 0, as an IndexedValue.
inline auto with_index() {
  return detail::Pipeable([]<class Up>(Up upstream) {
    return detail::add_stage<IndexedValue<FlowElement<Up>>>(
        std::move(upstream), detail::WrappingStage<detail::MapSink, detail::Numbering>{});
  });
}

/// Gathers the elements into vectors of `size`. The last may be shorter; an error loses it.
///
/// Throws: Misuse if `size` is 0.
inline auto chunked(std::size_t size) {
  detail::require_positive(size, "the size given to flows::chunked");
  return detail::Pipeable([size]<class Up>(Up upstream) {
    return detail::add_stage<std::vector<FlowElement<Up>>>(std::move(upstream),
                                                           detail::ChunkStage{size});
  });
}

}  // namespace flows
}  // namespace galpi
