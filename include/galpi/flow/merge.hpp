#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <galpi/flow/detail/channel_source.hpp>
#include <galpi/flow/transform.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/sync/semaphore.hpp>

// Operators that do several things at once, in children of a scope that also holds the downstream.
// The first error cancels the rest. On a pool, their callables and inner flows run in parallel.
// If an input ends as cancelled, the rest are cancelled too, and the collector gets Abandoned.

namespace galpi {

namespace detail {

inline constexpr std::size_t usual_concurrency = 16;

/// Gives `permit` back when `work` has ended, or is dropped without running.
GALPI_API Task<> run_holding(Permit permit, Task<> work);

/// The flow that an element has become, with that element, into which it may refer.
template <class T, class Inner, class R = FlowElement<Inner>>
class Expansion final : public FlowSource<R> {
 public:
  explicit Expansion(T&& element) : element_(std::move(element)) {}

  template <class F>
  static Task<Flow<R>> of(T element, const F& expand) {
    auto self = std::make_unique<Expansion>(std::move(element));
    self->inner_.emplace(co_await call_for_value(expand, std::move(self->element_)));
    co_return Flow<R>(Ref<const FlowSource<R>>::adopt(self.release()));
  }

  Task<> feed(AnySink<R>& sink) const override { return inner_->feed(SinkRef<AnySink<R>>{sink}); }

 private:
  T element_;
  std::optional<Inner> inner_;
};

template <class T>
Flow<T> flatten_merging(Flow<Flow<T>> sources, std::size_t concurrency) {
  if (concurrency == 1) return std::move(sources) | flows::flatten_concat();
  auto start = [sources = std::move(sources), concurrency](ProducerScope<T>& out) -> Task<> {
    auto& room = out.template make<Semaphore>(concurrency);
    const auto admit = [&](Flow<T>&& source) -> Task<> {
      if (!out.is_active()) co_await unwind();
      Permit permit = co_await room.acquire();
      cancel_with_input(
          out, out,
          out.launch(run_holding(std::move(permit), send_all<T>(std::move(source), out))));
    };
    co_await for_each_in(sources, admit);
  };
  return ChannelSource<T>::running(ProducerKind::merge, std::move(start));
}

template <class R, class F, class T>
Task<R> apply_to(const F& change, T element) {
  co_return co_await call_for_value(change, std::move(element));
}

/// A permit is held from an element's admission until its result is taken, so finished results
/// count against the limit too.
template <class R, class T, class F>
Task<> map_in_order(const Flow<T>& upstream, std::size_t limit, const F& change,
                    FlowCollector<R>& out) {
  struct Pending {
    Deferred<R> result;
    Permit permit;
  };
  Semaphore room(limit);
  // The calls are children of `scope`, so that one's error reaches it before it cancels the others.
  const auto start_all = [&](Scope& scope, const SendChannel<Pending>& queue) -> Task<> {
    const auto start = [&](T&& element) -> Task<> {
      Permit permit = co_await room.acquire();
      Pending pending{scope.async(apply_to<R>(change, std::move(element))), std::move(permit)};
      co_await queue.send(std::move(pending));
    };
    co_await for_each_in(upstream, start);
  };
  co_await coroutine_scope([&](Scope& scope) -> Task<> {
    const ReceiveChannel<Pending> queue = produce<Pending>(
        scope, unlimited, [&](ProducerScope<Pending>& to) { return start_all(scope, to); });
    for (;;) {
      std::optional<Pending> oldest = co_await queue.next();
      if (!oldest) co_return;
      R result = co_await oldest->result.take();
      oldest.reset();
      co_await out.emit(std::move(result));
    }
  });
}

}  // namespace detail

/// The elements of all of `sources`, as they come, through a buffer of 64.
template <class T>
[[nodiscard]] Flow<T> merge_all(std::vector<Flow<T>> sources) {
  auto start = [sources = std::move(sources)](ProducerScope<T>& out) -> Task<> {
    for (const Flow<T>& source : sources) {
      detail::cancel_with_input(out, out, out.launch(detail::send_all<T>(source, out)));
    }
    co_return;
  };
  return detail::ChannelSource<T>::running(detail::ProducerKind::merge, std::move(start));
}

namespace flows {

/// The elements of the upstream and of `others`, as they come, through a buffer of 64.
template <AnyFlow... Others>
auto merge(Others... others) {
  return detail::Pipeable([... others = std::move(others)]<class Up>(Up upstream) mutable {
    using T = FlowElement<Up>;
    constexpr bool fits = (std::same_as<FlowElement<Others>, T> && ...);
    static_assert(fits, "galpi: flows::merge needs flows with one type of element");
    if constexpr (fits) {
      return merge_all<T>({Flow<T>(std::move(upstream)), Flow<T>(std::move(others))...});
    }
  });
}

/// Merges the flows `expand(element)`, through a buffer of 64. While `concurrency` of them run, it
/// holds the upstream. With 1 it is flat_map_concat, which has no buffer.
///
/// Throws: Misuse if `concurrency` is 0.
template <class F>
auto flat_map_merge(std::size_t concurrency, F expand) {
  detail::require_positive(concurrency, "the concurrency given to flows::flat_map_merge");
  return detail::Pipeable([concurrency, expand = std::move(expand)]<class Up>(Up upstream) mutable {
    constexpr bool fits = detail::GivesFlow<F, FlowElement<Up>>;
    static_assert(
        fits,
        "galpi: flows::flat_map_merge needs a callable (element) that gives a flow and is "
        "not mutable");
    if constexpr (fits) {
      using T = FlowElement<Up>;
      using Inner = detail::ValueFrom<const F, T>;
      auto to_flow = [expand = std::move(expand)](T&& element) {
        return detail::Expansion<T, Inner>::of(std::move(element), expand);
      };
      return detail::flatten_merging<FlowElement<Inner>>(
          std::move(upstream) | map(std::move(to_flow)), concurrency);
    }
  });
}

/// The same, with up to 16 at once.
template <class F>
auto flat_map_merge(F expand) {
  return flat_map_merge(detail::usual_concurrency, std::move(expand));
}

/// flat_map_merge, for an upstream whose elements are flows.
inline auto flatten_merge(std::size_t concurrency = detail::usual_concurrency) {
  detail::require_positive(concurrency, "the concurrency given to flows::flatten_merge");
  return detail::Pipeable([concurrency]<class Up>(Up upstream) {
    using Inner = FlowElement<Up>;
    static_assert(AnyFlow<Inner>, "galpi: flows::flatten_merge needs a flow of flows");
    if constexpr (AnyFlow<Inner>) {
      using T = FlowElement<Inner>;
      const auto erase = [](Inner&& inner) { return Flow<T>(std::move(inner)); };
      return detail::flatten_merging<T>(std::move(upstream) | map(erase), concurrency);
    }
  });
}

/// As map, with up to `limit` elements under way at once. Results keep the elements' order, and one
/// that waits for its turn counts against the limit.
///
/// Throws: Misuse if `limit` is 0.
template <class F>
auto map_concurrent(std::size_t limit, F change) {
  detail::require_positive(limit, "the limit given to flows::map_concurrent");
  return detail::Pipeable([limit, change = std::move(change)]<class Up>(Up upstream) mutable {
    using T = FlowElement<Up>;
    constexpr bool fits = detail::GivesValue<const F, T>;
    static_assert(fits,
                  "galpi: flows::map_concurrent needs a callable (element) that gives a value and "
                  "is not mutable");
    if constexpr (fits) {
      using R = detail::ValueFrom<const F, T>;
      return Flow<R>(flow<R>([source = Flow<T>(std::move(upstream)), limit,
                              change = std::move(change)](FlowCollector<R>& out) {
        return detail::map_in_order(source, limit, change, out);
      }));
    }
  });
}

}  // namespace flows
}  // namespace galpi
