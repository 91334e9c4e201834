#pragma once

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
  explicit Activation(Coroutine* running) noexcept;
  Activation(const Activation&) = delete;
  Activation& operator=(const Activation&) = delete;
  ~Activation();

  /// The calling thread's innermost, or null.
  [[nodiscard]] static const Activation* innermost() noexcept;
  [[nodiscard]] const Activation* outer() const noexcept { return outer_; }

  /// Null once its body has ended, when it may be gone.
  [[nodiscard]] Coroutine* running() const noexcept { return running_; }
  void set_running(Coroutine* running) noexcept { running_ = running; }

  [[nodiscard]] ExceptionState& exceptions() const noexcept { return *exceptions_; }

 private:
  Coroutine* running_;
  Activation** innermost_;
  Activation* outer_;
  ExceptionState* exceptions_;
  ExceptionState hidden_;
};

}  // namespace galpi::detail
