#pragma once

#include <atomic>
#include <concepts>
#include <optional>
#include <utility>
#include <variant>

#include <galpi/flow/detail/channel_source.hpp>
#include <galpi/flow/transform.hpp>

// Operators that join two flows, in one scope with the downstream. The first error cancels the
// rest. Their callable may be plain or suspending, and runs in the collector's coroutine.

namespace galpi {

namespace detail {

/// Ends the first input of a zip when the second has ended, but never in the middle of a pair.
/// Whichever comes last, the second's end or the pair's, cancels it.
class ZipGate {
 public:
  /// Before the second input starts.
  void guard(Job first) noexcept { first_ = std::move(first); }

  /// Returns false if the second input has ended.
  [[nodiscard]] bool begin_pair() noexcept {
    unsigned idle = 0;
    return bits_.compare_exchange_strong(idle, in_pair) || idle == in_pair;
  }
  void end_pair() noexcept {
    if ((bits_.fetch_and(~in_pair) & second_ended) != 0) first_.cancel();
  }
  void end_second() noexcept {
    if ((bits_.fetch_or(second_ended) & in_pair) == 0) first_.cancel();
  }

  /// Whether a cancellation of the first input is the zip's own doing, and not the downstream's.
  [[nodiscard]] bool has_closed() const noexcept { return bits_.load() == second_ended; }

 private:
  static constexpr unsigned in_pair = 1, second_ended = 2;

  std::atomic<unsigned> bits_{0};
  Job first_;
};

template <class A, class B>
Task<> run_zip(const Flow<A>& first, const Flow<B>& second, FlowCollector<std::pair<A, B>>& out) {
  ZipGate gate;
  const Channel<B> partners;
  const auto offer_partners = [&](ProducerScope<B>& channel) -> Task<> {
    co_await second.feed(SendSink<B>{channel});
    gate.end_second();
  };
  const auto pair_up = [&](A&& element) -> Task<> {
    if (!gate.begin_pair()) co_await unwind();
    std::optional<B> partner = co_await partners.next();
    if (partner) co_await out.emit(std::pair<A, B>(std::move(element), std::move(*partner)));
    gate.end_pair();
    if (!partner) co_await unwind();
  };
  co_await coroutine_scope([&](Scope& both) -> Task<> {
    const auto collect_first = [&](Scope& own) {
      gate.guard(own.job());
      static_cast<void>(produce<B>(both, {}, partners, offer_partners));
      return for_each_in(first, pair_up);
    };
    const Result<> outcome = co_await outcome_of(coroutine_scope(collect_first));
    if (!outcome.is_cancelled() || !gate.has_closed()) co_await unwrap(outcome);
    both.job().cancel_children();
  });
}

/// The newest element of each input of a combine, lent to its callable.
template <class A, class B>
struct Newest {
  const A& first;
  const B& second;
};

template <std::size_t Index, class T, class Update>
Task<> send_updates(const Flow<T>& source, Channel<Update> updates) {
  const auto send = [&](T&& element) -> Task<> {
    co_await updates.send(Update(std::in_place_index<Index>, std::move(element)));
    co_await yield();  // So that an input that never waits does not finish before the other starts.
  };
  co_await for_each_in(source, send);
}

template <class A, class B>
Task<> run_combine(const Flow<A>& first, const Flow<B>& second, FlowCollector<Newest<A, B>>& out) {
  using Update = std::variant<A, B>;
  const Channel<Update> updates(2);
  const auto start_inputs = [&](ProducerScope<Update>& inputs) {
    inputs.launch(send_updates<0>(first, updates));
    inputs.launch(send_updates<1>(second, updates));
  };
  co_await coroutine_scope([&](Scope& scope) -> Task<> {
    static_cast<void>(produce<Update>(scope, {}, updates, start_inputs));
    std::optional<A> newest_first;
    std::optional<B> newest_second;
    for (;;) {
      std::optional<Update> update = co_await updates.next();
      if (!update) co_return;
      if (update->index() == 0) {
        newest_first.emplace(std::get<0>(std::move(*update)));
      } else {
        newest_second.emplace(std::get<1>(std::move(*update)));
      }
      if (!newest_first || !newest_second) continue;
      const Newest<A, B> both{*newest_first, *newest_second};
      co_await out.emit(both);
    }
  });
}

}  // namespace detail

namespace flows {

/// Emits `join(a, b)` for the first elements of the upstream and `other`, then for the second, and
/// so on. When either completes, it lets the downstream finish, cancels the other and completes.
template <AnyFlow Other, class F>
auto zip(Other other, F join) {
  return detail::Pipeable(
      [other = std::move(other), join = std::move(join)]<class Up>(Up upstream) mutable {
        using A = FlowElement<Up>;
        using B = FlowElement<Other>;
        using Pair = std::pair<A, B>;
        constexpr bool fits = detail::GivesValue<const F, A, B>;
        static_assert(fits,
                      "galpi: flows::zip needs a callable (element, other element) that gives a "
                      "value and is not mutable");
        if constexpr (fits) {
          return flow<Pair>([first = Flow<A>(std::move(upstream)),
                             second = Flow<B>(std::move(other))](FlowCollector<Pair>& out) {
                   return detail::run_zip(first, second, out);
                 }) |
                 map([join = std::move(join)](Pair&& pair) {
                   return std::invoke(join, std::move(pair.first), std::move(pair.second));
                 });
        }
      });
}

/// Emits `join(a, b)` of the newest elements of the upstream and `other` whenever either gives one,
/// once both have. It completes when both have. An input is held only when two elements wait.
template <AnyFlow Other, class F>
auto combine(Other other, F join) {
  return detail::Pipeable(
      [other = std::move(other), join = std::move(join)]<class Up>(Up upstream) mutable {
        using A = FlowElement<Up>;
        using B = FlowElement<Other>;
        using Both = detail::Newest<A, B>;
        constexpr bool fits = detail::GivesValue<const F, const A&, const B&>;
        static_assert(fits,
                      "galpi: flows::combine needs a callable (const element&, const other "
                      "element&) that gives a value and is not mutable");
        if constexpr (fits) {
          return flow<Both>([first = Flow<A>(std::move(upstream)),
                             second = Flow<B>(std::move(other))](FlowCollector<Both>& out) {
                   return detail::run_combine(first, second, out);
                 }) |
                 map([join = std::move(join)](Both both) {
                   return std::invoke(join, both.first, both.second);
                 });
        }
      });
}

}  // namespace flows
}  // namespace galpi
