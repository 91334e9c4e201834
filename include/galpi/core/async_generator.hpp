#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include <galpi/core/detail/generator_promise.hpp>
#include <galpi/core/refused_uses.hpp>

namespace galpi {

/// A lazy sequence written with both co_yield and co_await, and pulled with `co_await next()`. The
/// body runs only inside next(), as a call made by the puller: in its job, in its context and on
/// its dispatcher. Elements may be move-only.
///
/// Threading: any coroutine may pull it, on any thread, but only one at a time.
/// Lifetime: it owns its by-value parameters, and nothing else. Dropping it half way destroys the
///   body's locals as a cancellation does; if a next() is under way, once that has ended.
template <class T>
class [[nodiscard]] AsyncGenerator : public detail::GeneratorShare, public detail::PulledByNext {
  static_assert(std::is_object_v<T> && !std::is_const_v<T>,
                "galpi: an AsyncGenerator's elements are values. For references use "
                "std::reference_wrapper.");

 public:
  using promise_type = detail::GeneratorPromise<T>;
  using value_type = T;

  /// Empty, like one that has been moved from.
  AsyncGenerator() = default;
  AsyncGenerator(AsyncGenerator&& other) noexcept : AsyncGenerator(std::move(other.body_)) {}
  AsyncGenerator& operator=(AsyncGenerator&& other) noexcept {
    AsyncGenerator taken(std::move(other));
    body_.swap(taken.body_);
    if (body_) body_->set_handle(this);
    return *this;
  }
  ~AsyncGenerator() {
    if (body_) body_->set_handle(nullptr);
  }

  /// Runs the body to its next co_yield, and gives that element in a std::optional, which is empty
  /// once the body has ended.
  ///
  /// Cancellation: checks first, which leaves the generator as it is. Later it cancels what the
  ///   body awaits, and unwinds the body for good. An element that a builder cannot pass on comes
  ///   back for the next call, if this ReturnableOperation is its body.
  /// Throws: what the body throws, which ends the sequence. Abandoned if an earlier call was
  ///   cancelled inside the body. Misuse if another call is under way, or the generator is empty.
  [[nodiscard]] auto next() noexcept { return detail::Pull<T>(body_); }

 private:
  friend promise_type;

  explicit AsyncGenerator(std::shared_ptr<detail::GeneratorBody> body) noexcept
      : GeneratorShare(std::move(body)) {
    if (body_) body_->set_handle(this);
  }
};

}  // namespace galpi
