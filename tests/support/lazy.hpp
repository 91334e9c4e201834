#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

namespace galpi::testing_support {

/// Another library's lazy task. Like many, it gives a reference into its own frame.
template <class T>
class [[nodiscard]] Lazy {
 public:
  struct promise_type {
    struct ResumeCaller : std::suspend_always {
      static auto await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        return self.promise().caller;
      }
    };

    Lazy get_return_object() { return Lazy(*this); }
    static std::suspend_always initial_suspend() noexcept { return {}; }
    static ResumeCaller final_suspend() noexcept { return {}; }
    void return_value(T given) { value.emplace(std::move(given)); }
    void unhandled_exception() noexcept { error = std::current_exception(); }

    std::coroutine_handle<> caller;
    std::optional<T> value;
    std::exception_ptr error;
  };

  Lazy(Lazy&& other) noexcept : frame_(std::exchange(other.frame_, nullptr)) {}
  ~Lazy() {
    if (frame_) frame_.destroy();
  }

  static bool await_ready() noexcept { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) noexcept {
    frame_.promise().caller = caller;
    return frame_;
  }
  T&& await_resume() {
    if (frame_.promise().error) std::rethrow_exception(frame_.promise().error);
    return std::move(*frame_.promise().value);
  }

 private:
  explicit Lazy(promise_type& promise)
      : frame_(std::coroutine_handle<promise_type>::from_promise(promise)) {}

  std::coroutine_handle<promise_type> frame_;
};

}  // namespace galpi::testing_support
