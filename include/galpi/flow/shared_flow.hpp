#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <galpi/channel/buffer_overflow.hpp>
#include <galpi/flow/detail/shared_buffer.hpp>
#include <galpi/flow/detail/stage.hpp>
#include <galpi/flow/state_flow.hpp>

namespace galpi {

namespace detail {

template <class T>
class SharedSource : public HotSource<T> {
  static_assert(is_copyable<T>(),
                "galpi: a shared flow gives each subscriber a copy, so its elements must be "
                "copyable. Put others in a std::shared_ptr, or use a Channel.");

 public:
  explicit SharedSource(std::shared_ptr<SharedBuffer> buffer) noexcept
      : buffer_(std::move(buffer)) {}

  // Moving copies, so that no handle is ever empty.
  SharedSource(const SharedSource&) = default;
  SharedSource& operator=(const SharedSource&) = default;

  template <class S>
  Task<> feed(S sink) const {
    SharedCursor cursor(*buffer_);
    if (this->has_greeting()) co_await this->greet(sink);
    for (;;) {
      co_await SpendBudget();
      if (const HotValue element = cursor.try_take()) {
        co_await CheckCancellation();
        if (Task<> rest = sink.push(static_cast<T>(hot_cast<T>(element))); rest.valid())
          co_await rest;
      } else {
        co_await SharedCursor::Arrival(cursor);
      }
    }
  }

  friend FlowKind kind_of(const SharedSource& flow) noexcept {
    return flow.has_greeting() ? FlowKind::plain : FlowKind::shared;
  }

 protected:
  [[nodiscard]] const std::shared_ptr<SharedBuffer>& buffer() const noexcept { return buffer_; }

 private:
  std::shared_ptr<SharedBuffer> buffer_;
};

}  // namespace detail

/// A hot flow that gives every element to every subscriber: a copyable, read-only handle. A new
/// subscriber first gets the replayed elements. It never completes.
///
/// Threading: every member is callable from any thread.
template <class T>
class SharedFlow : public detail::SharedSource<T> {
 public:
  using detail::SharedSource<T>::SharedSource;

  /// What a new subscriber would get first.
  [[nodiscard]] std::vector<T> replay_cache() const {
    std::vector<T> cache;
    for (const detail::HotValue& element : detail::replay_in(*this->buffer())) {
      cache.push_back(detail::hot_cast<T>(element));
    }
    return cache;
  }
};

/// A SharedFlow that can be emitted into. Copies share the buffer.
///
/// Threading: every member is callable from any thread and any coroutine. Subscribers go on through
///   their own dispatchers.
template <class T>
class MutableSharedFlow : public SharedFlow<T> {
 public:
  /// It keeps the last `replay` elements for new subscribers. It is full when the slowest
  /// subscriber has `replay + extra` left to take, and never without subscribers.
  ///
  /// Throws: Misuse if `overflow` drops elements and there is no buffer to drop them from.
  explicit MutableSharedFlow(std::size_t replay = 0, std::size_t extra = 0,
                             BufferOverflow overflow = BufferOverflow::suspend)
      : SharedFlow<T>(detail::make_shared_buffer(replay, extra, overflow)) {}

  /// Adds `element`, suspending while the flow is full. With no buffer, it suspends until every
  /// subscriber has taken the element. Those who wait are served in order of arrival.
  ///
  /// Cancellation: cancellable, which withdraws the element from those who have not taken it. A
  ///   call that need not suspend checks only if the budget is spent.
  [[nodiscard]] auto emit(T element) const {
    return detail::Publish(this->buffer(), make_value_(std::move(element)));
  }

  /// Returns false, and drops `element`, where emit() would suspend.
  bool try_emit(T element) const {
    return detail::try_publish(*this->buffer(), make_value_(std::move(element)));
  }

  /// Forgets the replayed elements. Those who have subscribed still get them.
  void reset_replay_cache() const { detail::reset_replay_in(*this->buffer()); }

  [[nodiscard]] SharedFlow<T> as_shared_flow() const { return *this; }

  /// How many are collecting this flow. It is not conflated: a collector gets every change.
  [[nodiscard]] StateFlow<std::size_t> subscription_count() const {
    return {nullptr, {this->buffer(), &detail::subscribers_in(*this->buffer())}};
  }

 private:
  detail::HotValueMaker<T> make_value_;
};

namespace flows {

/// Calls `action()` or `action(FlowCollector<T>&)` once a subscriber has joined, and before it gets
/// an element. Unlike with on_start, nothing that is emitted meanwhile is missed. It takes a
/// SharedFlow or a StateFlow, and gives the same.
template <class F>
auto on_subscription(F action) {
  return detail::Pipeable([action = std::move(action)]<class Up>(Up upstream) mutable {
    using T = FlowElement<Up>;
    constexpr bool is_hot = std::is_base_of_v<detail::HotSource<T>, Up>;
    static_assert(is_hot,
                  "galpi: flows::on_subscription must come straight after a SharedFlow or a "
                  "StateFlow. For any other flow, use flows::on_start.");
    constexpr bool fits = detail::FlowAction<F, T>;
    static_assert(fits,
                  "galpi: flows::on_subscription needs a callable () or (FlowCollector<T>&) that "
                  "is not mutable");
    if constexpr (is_hot && fits) {
      std::conditional_t<std::is_base_of_v<SharedFlow<T>, Up>, SharedFlow<T>, StateFlow<T>> hot =
          upstream;
      add_greeting(hot, Flow<T>(flow<T>([action = std::move(action)](FlowCollector<T>& out) {
                     return detail::start_action(action, out);
                   })));
      return hot;
    }
  });
}

}  // namespace flows

}  // namespace galpi
