#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

#include <galpi/core/dropped_work.hpp>
#include <galpi/core/pooled.hpp>

namespace galpi::detail {

template <class Signature>
class Callback;

/// Like std::function, but it also holds callables that cannot be copied. One without a result
/// refuses a suspending callable.
template <class R, class... Args>
class Callback<R(Args...)> {
 public:
  Callback() = default;

  template <class F>
    requires(!std::same_as<F, Callback> && std::is_invocable_r_v<R, F&, Args...>)
  Callback(F callable) : target_(std::make_unique<Holder<F>>(std::move(callable))) {
    if constexpr (std::is_void_v<R>)
      refuse_suspending_callback<std::invoke_result_t<F&, Args...>>();
  }

  explicit operator bool() const noexcept { return target_ != nullptr; }
  R operator()(Args... args) const { return target_->call(std::forward<Args>(args)...); }

 private:
  struct Target : Pooled {
    virtual ~Target() = default;
    virtual R call(Args... args) = 0;
  };

  template <class F>
  struct Holder final : Target {
    explicit Holder(F&& from) : callable(std::move(from)) {}
    R call(Args... args) override { return static_cast<R>(callable(std::forward<Args>(args)...)); }

    F callable;
  };

  std::unique_ptr<Target> target_;
};

}  // namespace galpi::detail
