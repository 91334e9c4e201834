#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include <galpi/core/detail/thread_state.hpp>
#include <galpi/core/detail/turn_budget.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/exceptions.hpp>

namespace galpi {
class Executor;
}

namespace galpi::detail {

class Coroutine;
class RecentErrors;
class ResumeGuard;

/// One entry to the resume loop, on the native stack. A destructor or a handler can run coroutines
/// inline, so each entry hides the thread's exceptions from them and puts them back afterwards.
class GALPI_API Activation {
 public:
  /// `turn_of` has given this thread the turn, unless the calling code has.
  explicit Activation(Coroutine* running, const Executor* turn_of = nullptr,
                      ThreadState& thread = this_thread_state()) noexcept
      : thread_(thread), running_(running), turn_of_(turn_of) {
    ExceptionState& exceptions = *thread.exceptions;
    outer_ = std::exchange(thread.innermost, this);
    if (exceptions.caught || exceptions.uncaught != 0) [[unlikely]] {
      rare_.emplace(Rare{.hidden = std::exchange(exceptions, {})});
    }
  }
  Activation(const Activation&) = delete;
  Activation& operator=(const Activation&) = delete;
  ~Activation() {
    if (rare_) [[unlikely]] {
      clean_up();
    }
    thread_.innermost = outer_;
  }

  /// The calling thread's innermost, or null.
  [[nodiscard]] static const Activation* innermost() noexcept {
    return this_thread_state().innermost;
  }
  /// Where the calling thread keeps that.
  [[nodiscard]] static const Activation* const* innermost_address() noexcept {
    return &this_thread_state().innermost;
  }
  [[nodiscard]] const Activation* outer() const noexcept { return outer_; }

  /// The coroutine that the calling code is part of, or null.
  [[nodiscard]] static Coroutine* running_here() noexcept {
    const Activation* const entry = innermost();
    return entry ? entry->running_ : nullptr;
  }

  /// The calling thread's, or null.
  [[nodiscard]] static ResumeGuard*& innermost_guard() noexcept {
    return this_thread_state().guard;
  }

  /// Whether the calling code runs in a turn that `executor` has given, however deep.
  [[nodiscard]] static bool is_in_turn_of(const Executor& executor) noexcept {
    for (const Activation* entry = innermost(); entry; entry = entry->outer_) {
      if (entry->turn_of_ == &executor) return true;
    }
    return false;
  }

  /// The executor that has given the innermost turn on the calling thread, or null.
  [[nodiscard]] static const Executor* innermost_turn() noexcept {
    const Activation* entry = innermost();
    while (entry && !entry->turn_of_) entry = entry->outer_;
    return entry ? entry->turn_of_ : nullptr;
  }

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

  /// Counts operations of `running` that did not have to wait. Returns true if the turn is over:
  /// the coroutine has been told so, and must now give way.
  [[nodiscard]] bool spend_budget(Coroutine& running, std::uint32_t operations = 1) noexcept {
    return budget_.count(operations) && budget_.look(running, turn_of_ == nullptr);
  }
  [[nodiscard]] TurnBudget& budget() noexcept { return budget_; }

  [[nodiscard]] ExceptionState& exceptions() const noexcept { return *thread_.exceptions; }

  /// Those of the handlers that run in the innermost entry between coroutines, or null. They end
  /// with it, so that a pool's thread does not keep them.
  [[nodiscard]] static const RecentErrors* recent_errors() noexcept {
    const std::optional<Rare>& rare = this_thread_state().innermost->rare_;
    return rare ? rare->recent_errors : nullptr;
  }
  [[nodiscard]] static RecentErrors& make_recent_errors();

 private:
  void clean_up() noexcept;

  struct Rare {
    ExceptionState hidden = {};
    RecentErrors* recent_errors = nullptr;
  };

  ThreadState& thread_;
  Coroutine* running_;
  const Executor* turn_of_;  // Only for comparing.
  Activation* outer_;
  TurnBudget budget_;
  std::optional<Rare> rare_;  // Most turns write only its flag.
};

}  // namespace galpi::detail
