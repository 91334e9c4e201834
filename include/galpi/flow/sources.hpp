#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <iterator>
#include <memory>
#include <mutex>
#include <type_traits>
#include <utility>

#include <galpi/core/generator.hpp>
#include <galpi/flow/flow.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/support/copyable.hpp>

namespace galpi {

namespace detail {

/// Pushes a range's elements until one leaves something to await, which it gives, or they run out,
/// or it gives way. This loop is plain code, so unlike one in a coroutine it keeps its place in a
/// register.
template <class T, class R, class S>
class [[nodiscard]] RangeWalk {
 public:
  RangeWalk(R& range, S& sink)
      : at_(std::ranges::begin(range)), end_(std::ranges::end(range)), sink_(sink) {}

  bool suspend(Caller caller) {
    IteratorOf<R> at = std::move(at_);
    BudgetBatch budget = budget_;
    const Pause before = std::exchange(pause_, Pause::none);
    if (before == Pause::none) {
      if (at == end_) return SpendBudget::suspend(caller);
    } else if (before == Pause::for_rest && budget.count() && budget.spend(caller)) [[unlikely]] {
      return give_way(std::move(at), caller);
    } else {
      ++at;
    }
    for (; at != end_; ++at) {
      if (caller.is_cancelled()) return caller.unwind();
      if (Task<> rest = sink_.push(element_at(at)); rest.valid()) {
        rest_ = std::move(rest);
        at_ = std::move(at);
        budget_ = budget;
        pause_ = Pause::for_rest;
        break;
      }
      if (budget.count() && budget.spend(caller)) [[unlikely]] {
        return give_way(std::move(at), caller);
      }
    }
    return false;
  }
  Task<> resume() noexcept { return std::move(rest_); }

  [[nodiscard]] bool has_given_way() const noexcept { return pause_ == Pause::to_give_way; }

 private:
  /// Why it has stopped after pushing the element at at_.
  enum class Pause : std::uint8_t { none, for_rest, to_give_way };

  // Only after a push, so that a cancellation which this lets in finds no element on its way.
  bool give_way(IteratorOf<R> at, Caller caller) {
    at_ = std::move(at);
    budget_ = BudgetBatch();
    pause_ = Pause::to_give_way;
    return caller.yield();
  }

  static T element_at(IteratorOf<R>& at) {
    if constexpr (gives_elements_away<std::remove_const_t<R>>) {
      return static_cast<T>(std::ranges::iter_move(at));
    } else {
      return static_cast<T>(*at);
    }
  }

  IteratorOf<R> at_;
  decltype(std::ranges::end(std::declval<R&>())) end_;
  S& sink_;
  Task<> rest_;
  BudgetBatch budget_;
  Pause pause_ = Pause::none;
};

/// `Held` is a const reference to the range, or a range that this collection has to itself.
template <class T, class Held, class S>
Task<> feed_range(Held range, S sink) {
  RangeWalk<T, std::remove_reference_t<Held>, S> walk(range, sink);
  for (;;) {
    Task<> rest = co_await walk;
    if (rest.valid()) {
      co_await rest;
    } else if (!walk.has_given_way()) {
      co_return;
    }
  }
}

template <class R>
concept ConstIterable = requires(const R& range) {
  std::ranges::begin(range);
  std::ranges::end(range);
};

/// Lets many collections walk a forward view that can be neither copied nor walked as const. Such a
/// view changes only in begin() and end(), where it remembers what it has found.
template <class R>
class SharedView {
 public:
  explicit SharedView(R&& view) : shared_(new Shared{std::move(view)}) {}

  [[nodiscard]] auto begin() const {
    const std::lock_guard lock(shared().mutex);
    return std::ranges::begin(shared_->view);
  }
  [[nodiscard]] auto end() const {
    const std::lock_guard lock(shared().mutex);
    return std::ranges::end(shared_->view);
  }

 private:
  struct Shared {
    R view;
    std::mutex mutex{};
  };

  [[nodiscard]] Shared& shared() const {
    if (!shared_) throw_empty_flow();
    return *shared_;
  }

  std::shared_ptr<Shared> shared_;
};

template <class T, class R>
class [[nodiscard]] RangeFlow : public FlowOf<T> {
 public:
  explicit RangeFlow(R&& range) : range_(std::move(range)) {}

  template <class S>
  Task<> feed(S sink) const {
    // A view that changes as it is walked, such as a filter, is copied.
    using Held = std::conditional_t<ConstIterable<R>, const R&, R>;
    return feed_range<T, Held>(range_, std::move(sink));
  }

 private:
  R range_;
};

[[noreturn]] GALPI_API void throw_collected_twice();

template <class T, class R>
class [[nodiscard]] SingleUseFlow : public FlowOf<T> {
 public:
  explicit SingleUseFlow(R&& range) : shared_(new Shared{std::move(range)}) {}

  template <class S>
  Task<> feed(S sink) const {
    if (!shared_) throw_empty_flow();
    if (shared_->is_taken.exchange(true)) throw_collected_twice();
    Task<> walk = feed_range<T, R>(std::move(shared_->range), std::move(sink));
    co_await walk;
  }

 private:
  struct Shared {
    R range;
    std::atomic<bool> is_taken{false};
  };

  std::shared_ptr<Shared> shared_;
};

}  // namespace detail

/// The elements of a range or a Generator, as a flow.
///
/// Cancellation: checks before each element.
/// Lifetime: it owns `range`, so it copies a container; pass a view to borrow one.
/// Throws: Misuse from a second collection, if the first has used the range up: one that is single
///   pass, as a Generator is, or whose elements cannot be copied.
template <class R, class Iterator = detail::IteratorOf<R>>
[[nodiscard]] auto as_flow(R range) {
  using T = std::iter_value_t<Iterator>;
  if constexpr (!std::forward_iterator<Iterator> || !detail::is_copyable<T>()) {
    return detail::SingleUseFlow<T, R>(std::move(range));
  } else if constexpr (detail::ConstIterable<R> || std::is_copy_constructible_v<R>) {
    return detail::RangeFlow<T, R>(std::move(range));
  } else {
    using Shared = detail::SharedView<R>;
    return detail::RangeFlow<T, Shared>(Shared(std::move(range)));
  }
}

/// A flow of the given elements, as as_flow() makes it.
template <class T, std::convertible_to<T>... More>
[[nodiscard]] auto flow_of(T first, More... more) {
  return as_flow(
      std::array<T, 1 + sizeof...(More)>{std::move(first), static_cast<T>(std::move(more))...});
}

/// A flow with no elements.
template <class T>
[[nodiscard]] auto flow_of() {
  return flow<T>([](FlowCollector<T>& /*out*/) {});
}

}  // namespace galpi
