#pragma once

#include <utility>

namespace galpi::detail {

class Coroutine;

/// A thread's exceptions, as the Itanium C++ ABI lays them out.
struct ExceptionState {
  void* caught = nullptr;
  unsigned uncaught = 0;
};

/// The calling thread's.
[[nodiscard]] ExceptionState& thread_exception_state() noexcept;

/// One entry to the resume loop, on the native stack. A destructor or a handler can run coroutines
/// inline, so each entry hides the thread's exceptions from them and puts them back afterwards.
class Activation {
 public:
  explicit Activation(Coroutine* running) noexcept : thread_(this_thread), running_(running) {
    outer_ = std::exchange(thread_.innermost, this);
    if (!thread_.exceptions) [[unlikely]] {
      thread_.exceptions = &thread_exception_state();
    }
    if (exceptions().caught || exceptions().uncaught != 0) [[unlikely]] {
      hidden_ = std::exchange(exceptions(), {});
      hides_ = true;
    }
  }
  Activation(const Activation&) = delete;
  Activation& operator=(const Activation&) = delete;
  ~Activation() {
    if (hides_) [[unlikely]] {
      exceptions() = hidden_;
    }
    thread_.innermost = outer_;
  }

  /// The calling thread's innermost, or null.
  [[nodiscard]] static const Activation* innermost() noexcept { return this_thread.innermost; }
  /// Where the calling thread keeps that.
  [[nodiscard]] static const Activation* const* innermost_address() noexcept {
    return &this_thread.innermost;
  }
  [[nodiscard]] const Activation* outer() const noexcept { return outer_; }

  /// Whether the calling code runs inside `coroutine`, however deep.
  [[nodiscard]] static bool is_running_here(const Coroutine& coroutine) noexcept {
    for (const Activation* entry = innermost(); entry; entry = entry->outer_) {
      if (entry->running_ == &coroutine) return true;
    }
    return false;
  }

  /// Null once its body has ended, when it may be gone.
  [[nodiscard]] Coroutine* running() const noexcept { return running_; }
  void set_running(Coroutine* running) noexcept { running_ = running; }

  [[nodiscard]] ExceptionState& exceptions() const noexcept { return *thread_.exceptions; }

 private:
  struct ThreadState {
    Activation* innermost;
    ExceptionState* exceptions;
  };

  static inline constinit thread_local ThreadState this_thread{};

  ThreadState& thread_;
  Coroutine* running_;
  Activation* outer_;
  bool hides_ = false;
  ExceptionState hidden_;
};

}  // namespace galpi::detail
