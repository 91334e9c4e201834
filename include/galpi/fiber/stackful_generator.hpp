#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include <galpi/core/dropped_work.hpp>
#include <galpi/core/pooled.hpp>
#include <galpi/fiber/detail/fiber.hpp>
#include <galpi/fiber/stack.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

namespace detail {

/// The part of a StackfulGenerator that does not depend on its elements.
class GALPI_API GeneratorFiber : public Fiber, public Pooled {
 public:
  explicit GeneratorFiber(std::size_t stack_size) : Fiber(Kind::generator, stack_size) {}
  virtual ~GeneratorFiber() = default;

  /// Runs the body to its next element. Null at the end.
  GALPI_ALWAYS_INLINE void* advance() {
    if (state() != State::done && resume()) [[likely]] {
      return yielded();
    }
    rethrow();
    return nullptr;
  }

  /// The element that was reached last, or the first.
  void* element() { return state() == State::suspended ? yielded() : advance(); }

  GALPI_ALWAYS_INLINE void yield(void* element) {
    if (!is_stopping()) [[likely]] {
      suspend(element);
    }
    if (is_stopping()) [[unlikely]] {
      unwind_body();
    }
  }

  struct Delete {
    void operator()(GeneratorFiber* fiber) const noexcept;
  };

 private:
  static void unwind_body();
};

[[noreturn]] GALPI_API void throw_empty_stackful_generator();

}  // namespace detail

/// A lazy sequence whose body is a plain function with a stack of its own, so that it can yield at
/// any depth. It needs no dispatcher. It is a single-pass input range, and the consumer may move
/// from an element. Inside in_fiber, the body may also call this_fiber::await.
///
/// Threading: one thread at a time. If that thread changes, see FiberOptions::may_migrate.
/// Lifetime: it owns the body. Destroying it half way unwinds the body's stack: the yield throws
///   Cancelled, as does any later one. An error that the body ends with instead is reported.
/// Throws: what the body throws, from resume(), begin() or ++, which ends the sequence. Misuse if
///   it has been moved from, or is resumed while it runs.
template <class T>
class [[nodiscard]] StackfulGenerator {
  static_assert(std::is_object_v<T> && !std::is_const_v<T>,
                "galpi: a StackfulGenerator gives values; to lend an object, yield a pointer");

 public:
  class iterator;

  /// What the body is given.
  class Yield {
   public:
    Yield(const Yield&) = delete;
    Yield& operator=(const Yield&) = delete;

    /// Hands `element` to the consumer, and returns when the next is wanted.
    ///
    /// Cancellation: throws Cancelled once the generator is being destroyed. If the body is
    ///   unwinding already, it drops the element instead.
    /// Throws: Misuse outside the body, or in a Task that the body runs.
    GALPI_ALWAYS_INLINE void operator()(T element) const { fiber_.yield(std::addressof(element)); }

   private:
    friend StackfulGenerator;

    explicit Yield(detail::GeneratorFiber& fiber) noexcept : fiber_(fiber) {}

    detail::GeneratorFiber& fiber_;
  };

  /// Takes a stack for `body(Yield&)`, which begins when the first element is wanted.
  ///
  /// Throws: OutOfStacks; Misuse if `stack_size` is over max_stack_size.
  template <class F>
    requires std::invocable<F&, Yield&>
  explicit StackfulGenerator(F body, std::size_t stack_size = default_stack_size)
      : fiber_(new WithBody<F>(std::move(body), stack_size)) {
    static_assert(!detail::PendingWork<std::invoke_result_t<F&, Yield&>>,
                  "galpi: the body of a StackfulGenerator is a plain function, so what this one "
                  "returns would never run. Call `yield(value)`, and for elements that need "
                  "co_await write a flow.");
  }

  /// Runs the body to its next element. Gives nothing if the body ends, or has ended.
  GALPI_ALWAYS_INLINE std::optional<T> resume() {
    if (void* element = fiber().advance()) return std::move(*static_cast<T*>(element));
    return std::nullopt;
  }

  /// True once the body has ended.
  [[nodiscard]] bool done() const { return fiber().state() == detail::Fiber::State::done; }

  /// Runs the body to its first element. A later call gives the element that was reached last.
  iterator begin() { return iterator(fiber()); }
  [[nodiscard]] std::default_sentinel_t end() const noexcept { return {}; }

 private:
  template <class F>
  class WithBody final : public detail::GeneratorFiber {
   public:
    WithBody(F&& body, std::size_t stack_size)
        : GeneratorFiber(stack_size), body_(std::move(body)) {}

   private:
    void run() override { std::invoke(body_, yield_); }

    F body_;
    Yield yield_{*this};
  };

  [[nodiscard]] detail::GeneratorFiber& fiber() const {
    if (!fiber_) detail::throw_empty_stackful_generator();
    return *fiber_;
  }

  std::unique_ptr<detail::GeneratorFiber, detail::GeneratorFiber::Delete> fiber_;
};

template <class T>
class StackfulGenerator<T>::iterator {
 public:
  using value_type = T;
  using difference_type = std::ptrdiff_t;

  iterator() = default;

  T& operator*() const noexcept { return *static_cast<T*>(element_); }
  T* operator->() const noexcept { return static_cast<T*>(element_); }

  GALPI_ALWAYS_INLINE iterator& operator++() {
    element_ = nullptr;  // The sequence has ended if this throws.
    element_ = fiber_->advance();
    return *this;
  }
  void operator++(int) { ++*this; }

  bool operator==(std::default_sentinel_t /*end*/) const noexcept { return element_ == nullptr; }

 private:
  friend StackfulGenerator;

  explicit iterator(detail::GeneratorFiber& fiber) : fiber_(&fiber), element_(fiber.element()) {}

  detail::GeneratorFiber* fiber_ = nullptr;
  void* element_ = nullptr;
};

}  // namespace galpi
