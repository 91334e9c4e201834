#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <galpi/core/operation.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

namespace detail {
class JobNode;
}

/// How cancelling the caller's job affects a wait.
enum class WaitMode : std::uint8_t {
  cancellable,  ///< It ends the wait. A caller that is already cancelled does not leave its thread.
  cancellable_queued,  ///< The same, but such a caller goes through its dispatcher first.
  uninterruptible,     ///< It does not.
};

/// How a caller goes on after its wait.
enum class Resumption : std::uint8_t {
  checked,    ///< With a success: it resumes, unless it is cancelled by the time its turn comes.
  unchecked,  ///< It resumes regardless, as it must for an error not to be lost.
  cancelled,  ///< It unwinds.
};

/// The one way in which a coroutine waits. It lives in an Operation, so a wait allocates nothing.
///
/// In suspend(): call bind(), show the waiter to its sources, and return wait(). A source ends the
/// wait in two steps. Under the lock that on_cancel() takes too, it calls claim(). If that wins, it
/// delivers its value, drops the lock and calls commit(). Every source must have forgotten the
/// waiter before the caller goes on.
///
/// Prompt cancellation: a caller whose job is cancelled before its turn comes unwinds, even when
/// its wait has succeeded. on_lost() then disposes of the value.
class GALPI_API Waiter {
 public:
  Waiter() = default;
  Waiter(Waiter&& /*not_bound*/) noexcept {}
  Waiter& operator=(Waiter&&) = delete;

  /// Begins a wait of `caller`, which can be claimed from now on.
  void bind(Caller caller) noexcept {
    coroutine_ = &frame_of(caller).coroutine();
    epoch_ = coroutine_->wait_state().epoch();
  }

  /// After bind(): lets a thread that blocks on the caller's job do `work` for this wait.
  void depend_on(ThreadWork& work) noexcept { coroutine_->set_thread_work(work); }

  /// Returns what suspend() must return. If the wait is committed by then, the caller carries on
  /// without a dispatch, unless that spends the last of its turn's budget.
  [[nodiscard]] bool wait(WaitMode mode = WaitMode::cancellable) noexcept {
    mode_ = mode;
    coroutine_->wait_on(*this);
    return true;
  }

  /// Of all sources and cancellation, exactly one wins. The winner must commit(), unless it is
  /// suspend() itself and does not go on to wait().
  ///
  /// Threading: callable from any thread.
  [[nodiscard]] bool claim() noexcept {
    const auto claim = coroutine_->wait_state().claim(epoch_);
    if (claim == detail::WaitState::Claim::lost) return false;
    owns_coroutine_ = claim == detail::WaitState::Claim::parked;
    return true;
  }

  /// Lets the caller go on, through its own dispatcher. Hold no lock, for an unconfined caller runs
  /// right here. The waiter may be gone when this returns.
  ///
  /// Threading: callable from any thread.
  void commit(Resumption how = Resumption::checked,
              DispatchReason reason = DispatchReason::resumed) noexcept {
    resumption_ = how;
    detail::Coroutine& coroutine = *coroutine_;
    if (owns_coroutine_ || coroutine.wait_state().hand_off()) coroutine.dispatch(reason);
  }

  /// The Caller::id() of the coroutine that holds what is waited for, or null. This and the next
  /// three are called from any thread, and may not take the source's lock.
  [[nodiscard]] virtual const void* holder() const noexcept { return nullptr; }

  /// What is waited for, in a few words, for messages and dumps.
  [[nodiscard]] virtual std::string describe() const { return "a custom wait"; }

  /// True if code that galpi cannot see ends this wait, so that run_test must not call it a
  /// deadlock.
  [[nodiscard]] virtual bool is_external() const noexcept { return false; }

  /// True if a timer ends this wait, so that a blocked thread need not look for help.
  [[nodiscard]] virtual bool is_timed() const noexcept { return false; }

 protected:
  ~Waiter() = default;

  /// Cancellation has won the claim; this runs inside the call that cancels. Withdraw from the
  /// sources and commit, now or once they have let go of the caller's frames.
  virtual void on_cancel() noexcept { commit(Resumption::cancelled); }

  /// A checked success is lost to prompt cancellation. Runs on the caller's turn, before it
  /// unwinds.
  virtual void on_lost() noexcept {}

 private:
  friend Caller;
  friend detail::Coroutine;
  friend detail::JobNode;

  /// Returns false unless it waits for jobs, which it then adds to `jobs`.
  virtual bool list_awaited(std::vector<detail::JobNode*>& /*jobs*/) const { return false; }

  detail::Coroutine* coroutine_ = nullptr;
  bool epoch_ = false;
  WaitMode mode_ = WaitMode::cancellable;
  // These two belong to the winner of the claim.
  bool owns_coroutine_ = false;
  Resumption resumption_ = Resumption::checked;
};

}  // namespace galpi
