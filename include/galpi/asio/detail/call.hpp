#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include <boost/asio/any_completion_executor.hpp>
#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/cancellation_signal.hpp>
#include <boost/system/error_code.hpp>

#include <galpi/core/blocked_thread.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/core/pooled.hpp>
#include <galpi/core/waiter.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/same_boost.hpp>
#include <galpi/platform/spin_lock.hpp>
#include <galpi/support/intrusive_list.hpp>
#include <galpi/support/ref.hpp>

namespace galpi::detail {

class AsioWait;
class CallersLoop;

/// The I/O executor that an any_completion_handler has wrapped, or else an empty one.
[[nodiscard]] GALPI_API boost::asio::any_io_executor as_io_executor(
    const boost::asio::any_completion_executor& executor) noexcept;

template <class E>
[[nodiscard]] boost::asio::any_io_executor as_io_executor([[maybe_unused]] const E& executor) {
  if constexpr (std::is_constructible_v<boost::asio::any_io_executor, const E&>) {
    return executor;
  } else {
    return {};
  }
}

/// A handler of an operation that is on its way into a strand.
struct AsioStep : ListLink<AsioStep>, Pooled {
  explicit AsioStep(boost::asio::any_io_executor strand) noexcept : executor(std::move(strand)) {}
  virtual ~AsioStep() = default;

  /// Calls the handler and destroys it.
  virtual void run() = 0;

  boost::asio::any_io_executor executor;
};

// What a waiting coroutine shares with one Asio operation. It is counted, since Asio may keep
// copies of a handler's executor, and a cancellation may be queued, after the coroutine has gone.
//
// The initiation, each intermediate handler, the final handler and the cancellation signal all run
// in a Section. That keeps the signal from racing the operation even where there is no strand.
//
//   from      event                         to        then
//   pending   the handler is called         ended
//   pending   the handler is destroyed      dropped   waits until Asio has destroyed the rest
//   dropped   that is over                  ended
//   ended     the outermost section ends    released  commits, unless on_cancel() is on its way
//   pending   on_cancel()                   pending   posts the signal to the I/O executor
//   released  on_cancel()                   released  commits
//
// So the caller's frames, which hold the operation's buffers, live until Asio has let go.
class GALPI_API AsioCall final : public ThreadWork, public Pooled {
 public:
  /// Sections nest. Its maker must own a share of the call.
  class Section {
   public:
    explicit Section(AsioCall& call) noexcept : call_(call) { call.enter(); }
    Section(const Section&) = delete;
    Section& operator=(const Section&) = delete;
    ~Section() { call_.leave(); }

   private:
    AsioCall& call_;
  };

  /// What a strand is given for a step. A thread that is blocked inside that strand would keep it
  /// from ever running, and so may run the step first.
  class Turn {
   public:
    Turn(Ref<AsioCall> call, std::unique_ptr<AsioStep> step) noexcept;
    Turn(Turn&&) = default;
    ~Turn();

    void operator()() { call_->run(*step_); }

   private:
    Ref<AsioCall> call_;
    std::unique_ptr<AsioStep> step_;
  };

  AsioCall(AsioWait& wait, std::shared_ptr<const CallersLoop> callers_loop) noexcept
      : wait_(wait), callers_loop_(std::move(callers_loop)) {}

  [[nodiscard]] bool can_poll_here(BlockingCause cause) noexcept override;
  void poll(BlockedThread& thread) noexcept override;

  [[nodiscard]] boost::asio::cancellation_slot slot() noexcept { return signal_.slot(); }

  /// The first executor that the operation offers its handler is the I/O object's. Beast's
  /// operations and Asio's token adapters disclose it in no other way.
  template <class IoExecutor>
  void note_executor(const IoExecutor& executor) {
    if (!knows_executor_.load(std::memory_order_relaxed)) set_executor(as_io_executor(executor));
  }

  /// That of the caller's Asio dispatcher, if it has one. Otherwise Asio's system executor.
  [[nodiscard]] boost::asio::any_io_executor callers_executor() const noexcept;

  [[nodiscard]] bool is_on_strand() const noexcept {
    return is_on_strand_.load(std::memory_order_relaxed);
  }

  /// In a section: the handler has been called.
  void end() noexcept { phase_ = Phase::ended; }

  /// The handler is being destroyed without a call.
  void drop() noexcept;

  /// Cancellation has claimed the wait.
  void cancel() noexcept;

 private:
  enum class Phase : std::uint8_t { pending, dropped, ended, released };

  class Signal;

  [[nodiscard]] boost::asio::any_io_executor home_executor() const noexcept;
  void enter() noexcept;
  void leave() noexcept;
  void set_executor(boost::asio::any_io_executor executor) noexcept;
  void run(AsioStep& step);
  bool withdraw(AsioStep& step) noexcept;
  void run_steps_held_up_here() noexcept;

  std::atomic<bool> knows_executor_{false};  // Only spares taking the lock.
  std::atomic<bool> is_on_strand_{false};
  AsioWait& wait_;
  const std::shared_ptr<const CallersLoop> callers_loop_;

  // Asio may post a step under a lock that cancelling takes under mutex_.
  SpinLock steps_lock_;
  IntrusiveList<AsioStep> steps_;  // Those that have yet to run.

  std::recursive_mutex mutex_;  // Guards the rest.
  unsigned depth_ = 0;
  Phase phase_ = Phase::pending;
  bool cancelled_ = false;
  bool signalling_ = false;
  boost::asio::any_io_executor executor_;
  boost::asio::cancellation_signal signal_;
};

/// The part of an awaited Asio operation that does not depend on its type.
class GALPI_API AsioWait : private Waiter {
 public:
  AsioWait() = default;
  AsioWait(AsioWait&&) = default;

  // For the handler, in a section.
  void set_error(boost::system::error_code code) noexcept { code_ = code; }
  void set_error(std::exception_ptr error) noexcept {
    if (!error_) error_ = std::move(error);
  }

 protected:
  ~AsioWait() = default;

  /// Calls `initiate(Ref<AsioCall>)`, and returns what suspend() must.
  template <class Initiate>
  bool begin(Caller caller, Initiate initiate) {
    if (caller.check()) return true;
    open(caller);
    {
      const AsioCall::Section section(*call_);
      try {
        initiate(call_);
      } catch (...) {
        set_error(current_error());
      }
    }
    depend_on(*call_);
    return wait();
  }

  /// Throws the operation's error, or Abandoned unless its handler was called.
  void throw_unless_succeeded(bool was_called) const;

 private:
  friend AsioCall;

  void open(Caller caller);
  void finish(bool cancelled) noexcept;
  void on_cancel() noexcept override;
  [[nodiscard]] std::string describe() const override { return "an Asio operation"; }
  [[nodiscard]] bool is_external() const noexcept override { return true; }

  Ref<AsioCall> call_;
  boost::system::error_code code_;
  std::exception_ptr error_;
};

/// Stands in where an operation has no I/O executor to offer. What may run at once does, and the
/// rest goes to AsioCall::callers_executor().
class AsioCallersExecutor {
 public:
  using Blocking = boost::asio::execution::blocking_t;

  explicit AsioCallersExecutor(Ref<AsioCall> call, bool may_block = true) noexcept
      : call_(std::move(call)), may_block_(may_block) {}

  [[nodiscard]] boost::asio::execution_context& query(
      boost::asio::execution::context_t property) const noexcept {
    return boost::asio::query(call_->callers_executor(), property);
  }

  [[nodiscard]] Blocking query(Blocking /*property*/) const noexcept {
    return may_block_ ? Blocking(Blocking::possibly_t()) : Blocking(Blocking::never_t());
  }

  [[nodiscard]] AsioCallersExecutor require(Blocking::possibly_t /*property*/) const noexcept {
    return AsioCallersExecutor(call_, true);
  }

  [[nodiscard]] AsioCallersExecutor require(Blocking::never_t /*property*/) const noexcept {
    return AsioCallersExecutor(call_, false);
  }

  template <class F>
  void execute(F function) const {
    if (may_block_) {
      function();
    } else {
      boost::asio::require(call_->callers_executor(), Blocking::never_t())
          .execute(std::move(function));
    }
  }

  bool operator==(const AsioCallersExecutor&) const = default;

 private:
  Ref<AsioCall> call_;
  bool may_block_;
};

/// The executor of a call's handler: `Inner`, with everything that it runs put in a section.
template <class Inner>
class AsioCallExecutor {
 public:
  AsioCallExecutor(Inner inner, Ref<AsioCall> call) noexcept
      : inner_(std::move(inner)), call_(std::move(call)) {}

  template <class Property>
    requires boost::asio::can_query_v<const Inner&, Property>
  decltype(auto) query(const Property& property) const noexcept {
    return boost::asio::query(inner_, property);
  }

  template <class Property>
    requires boost::asio::can_require_v<const Inner&, Property>
  auto require(const Property& property) const {
    return around(boost::asio::require(inner_, property));
  }

  template <class Property>
    requires boost::asio::can_prefer_v<const Inner&, Property>
  auto prefer(const Property& property) const {
    return around(boost::asio::prefer(inner_, property));
  }

  template <class F>
  void execute(F&& function) const {
    if (call_->is_on_strand()) {
      if (boost::asio::any_io_executor strand = as_io_executor(inner_)) {
        return inner_.execute(
            AsioCall::Turn(call_, std::make_unique<StepOf<std::decay_t<F>>>(
                                      std::move(strand), std::forward<F>(function))));
      }
    }
    inner_.execute(InSection<std::decay_t<F>>{call_, std::forward<F>(function)});
  }

  bool operator==(const AsioCallExecutor& other) const noexcept {
    return inner_ == other.inner_ && call_ == other.call_;
  }

 private:
  template <class F>
  struct InSection {
    void operator()() {
      const AsioCall::Section section(*call);
      function();
    }

    Ref<AsioCall> call;
    F function;
  };

  template <class F>
  struct StepOf final : AsioStep {
    StepOf(boost::asio::any_io_executor strand, F handler)
        : AsioStep(std::move(strand)), function(std::move(handler)) {}

    void run() override {
      F taken = std::move(*function);
      function.reset();
      taken();
    }

    std::optional<F> function;
  };

  template <class Other>
  AsioCallExecutor<Other> around(Other other) const noexcept {
    return {std::move(other), call_};
  }

  Inner inner_;
  Ref<AsioCall> call_;
};

}  // namespace galpi::detail
