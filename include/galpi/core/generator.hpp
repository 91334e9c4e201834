#pragma once

#include <coroutine>
#include <cstddef>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>

#include <galpi/core/errors.hpp>
#include <galpi/core/pooled.hpp>
#include <galpi/platform/refused.hpp>
#include <galpi/support/copyable.hpp>

namespace galpi {

/// A lazy sequence written with co_yield: a single-pass input range. It cannot await; a Flow can.
/// The consumer may move from an element. With a reference T, it gets the yielded object itself.
///
/// Threading: one thread at a time.
/// Lifetime: destroying it half way destroys the body's locals.
/// Throws: what the body throws, from begin() or ++, which ends the sequence.
template <class T>
class [[nodiscard]] Generator {
  using Element = std::remove_reference_t<T>;

 public:
  class promise_type;
  class iterator;

  Generator(Generator&& other) noexcept
      : frame_(std::exchange(other.frame_, nullptr)), started_(other.started_) {}
  Generator& operator=(Generator&& other) noexcept {
    Generator taken(std::move(other));
    std::swap(frame_, taken.frame_);
    started_ = taken.started_;
    return *this;
  }
  ~Generator() {
    if (frame_) frame_.destroy();
  }

  /// Runs the body to its first element. A later call gives the element that was reached last.
  ///
  /// Throws: Misuse if the generator has been moved from.
  iterator begin() {
    if (!frame_) throw Misuse("this Generator has been moved from; iterate over its new owner");
    if (!std::exchange(started_, true)) frame_.resume();
    return iterator(frame_);
  }
  [[nodiscard]] std::default_sentinel_t end() const noexcept { return {}; }

 private:
  using Handle = std::coroutine_handle<promise_type>;

  explicit Generator(Handle frame) noexcept : frame_(frame) {}

  Handle frame_;
  bool started_ = false;
};

template <class T>
class Generator<T>::promise_type : public detail::PooledFrame {
  // A small value is cheaper to keep than to point at.
  static constexpr bool keeps_value = std::is_scalar_v<T> && !std::is_const_v<T>;

  // Lends the consumer a copy, so that moving from it leaves the body's variable alone.
  class YieldCopy : public std::suspend_always {
   public:
    explicit YieldCopy(const Element& element) : copy_(element) {}
    void await_suspend(Handle frame) noexcept { frame.promise().current_ = std::addressof(copy_); }

   private:
    Element copy_;
  };

 public:
  Generator get_return_object() noexcept { return Generator(Handle::from_promise(*this)); }
  std::suspend_always initial_suspend() const noexcept { return {}; }
  std::suspend_always final_suspend() const noexcept { return {}; }
  void return_void() const noexcept {}
  void unhandled_exception() const { throw; }
  void await_transform(auto&& awaitable) GALPI_REFUSED(
      "galpi: a Generator cannot co_await. Return an AsyncGenerator<T>, or make a flow.");

  std::suspend_always yield_value(T element) noexcept
    requires keeps_value
  {
    current_ = element;
    return {};
  }
  std::suspend_always yield_value(T&& element) noexcept
    requires(!keeps_value)
  {
    current_ = std::addressof(element);
    return {};
  }
  YieldCopy yield_value(const Element& element)
    requires(!keeps_value && !std::is_reference_v<T>)
  {
    return YieldCopy(element);
  }

  Element& current() noexcept {
    if constexpr (keeps_value) {
      return current_;
    } else {
      return *current_;
    }
  }

 private:
  std::conditional_t<keeps_value, Element, Element*> current_{};
};

template <class T>
class Generator<T>::iterator {
 public:
  using value_type = std::remove_cvref_t<T>;
  using difference_type = std::ptrdiff_t;

  iterator() = default;

  Element& operator*() const noexcept { return frame_.promise().current(); }
  Element* operator->() const noexcept { return std::addressof(**this); }

  iterator& operator++() {
    frame_.resume();
    return *this;
  }
  void operator++(int) { ++*this; }

  bool operator==(std::default_sentinel_t /*end*/) const noexcept { return frame_.done(); }

 private:
  friend Generator;

  explicit iterator(Handle frame) noexcept : frame_(frame) {}

  Handle frame_;
};

namespace detail {

template <class R>
using IteratorOf = decltype(std::ranges::begin(std::declval<R&>()));

/// Whether one who reads the range R for its values moves them out, rather than copying them.
template <class R>
inline constexpr bool gives_elements_away = !is_copyable<std::iter_value_t<IteratorOf<R>>>();
template <class T>
inline constexpr bool gives_elements_away<Generator<T>> = !std::is_reference_v<T>;

}  // namespace detail
}  // namespace galpi
