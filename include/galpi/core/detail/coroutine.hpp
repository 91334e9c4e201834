#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <utility>

#include <galpi/core/context.hpp>
#include <galpi/core/detail/frame.hpp>
#include <galpi/core/detail/observer.hpp>
#include <galpi/core/detail/wait_state.hpp>
#include <galpi/core/executor.hpp>

namespace galpi {
class Waiter;
}

namespace galpi::detail {

class Activation;

/// What the resume loop does next with a coroutine.
enum class Step : std::uint8_t {
  start,           ///< Make the body's frame and run it.
  start_checked,   ///< The same, unless the coroutine is cancelled.
  resume,          ///< Run the innermost frame.
  resume_checked,  ///< The same, or unwind if the coroutine is cancelled.
  unwind,          ///< Destroy frames, up to a boundary.
  yield,           ///< Go to the back of the dispatcher's queue.
  park,            ///< Leave the thread until the waiter is committed.
  wake,            ///< Carry on as that commit says.
  enter_scope,     ///< Run the inner coroutine; it sets this one's step when it completes.
  dispatch_scope,  ///< The same, through the inner coroutine's dispatcher.
};

/// How a body ended.
enum class Ending : std::uint8_t { returned, threw, unwound };

/// A chain of frames with a context: the body of a launch, of a scope or of start_coroutine.
///
/// One thread at a time owns it. A frame that suspends only notes the next step; the resume loop
/// takes that step once the native stack has returned to it. So no other thread gets the coroutine
/// while any of its frames is still executing. Other threads touch only wait_ and cancelling_.
class Coroutine : public Runnable {
 public:
  void run() noexcept final;
  /// Runs it as part of what the calling code does, and not as a turn that was dispatched.
  void run_here() noexcept;
  void on_rejected() noexcept override;

  /// Runs `callee` on behalf of `caller`. Returns true if the caller must suspend.
  [[nodiscard]] bool call(Frame& caller, Frame& callee) noexcept {
    callee.attach(*this, &caller);
    top_ = &callee;
    const std::uint8_t depth = depth_;
    if (depth == max_direct_depth) [[unlikely]] {
      return true;
    }
    depth_ = depth + 1;
    callee.handle().resume();
    depth_ = depth;
    return top_ != &caller || step_ != Step::resume;
  }

  /// While one lives, call() leaves its callee to the resume loop, and so off a fiber's stack.
  class NoDirectCalls {
   public:
    explicit NoDirectCalls(Coroutine& coroutine) noexcept
        : coroutine_(coroutine), depth_(std::exchange(coroutine.depth_, max_direct_depth)) {}
    NoDirectCalls(const NoDirectCalls&) = delete;
    ~NoDirectCalls() { coroutine_.depth_ = depth_; }

   private:
    Coroutine& coroutine_;
    std::uint8_t depth_;
  };

  /// The innermost frame has finished, and is about to destroy itself.
  void leave(const Frame& frame) noexcept { top_ = frame.caller(); }

  /// Takes the exception being handled as the one that leaves the innermost frame.
  void capture_exception() noexcept;
  [[nodiscard]] bool has_error() const noexcept { return static_cast<bool>(error_); }
  [[nodiscard]] std::exception_ptr take_error() noexcept { return std::exchange(error_, nullptr); }
  [[noreturn]] void rethrow();

  /// True once, for a boundary that was resumed because the frames inside it were unwound.
  [[nodiscard]] bool take_unwound() noexcept { return std::exchange(unwound_, false); }

  void set_step(Step step) noexcept { step_ = step; }
  /// For the thread that ends this coroutine's scope, while its own thread may be reading step().
  void set_step_after_scope(Step step) noexcept {
    std::atomic_ref(step_).store(step, std::memory_order_relaxed);
  }
  void wait_on(Waiter& waiter) noexcept {
    waiter_ = &waiter;
    step_ = Step::park;
  }
  void wait_for_scope(Coroutine& inner, Step how) noexcept {
    inner_ = &inner;
    step_ = how;
  }
  void dispatch(DispatchReason reason) noexcept {
    if (is_observed.load(std::memory_order_relaxed)) [[unlikely]] {
      observe_dispatch(*this);
    }
    executor().dispatch(*this, reason);
  }

  [[nodiscard]] bool is_cancelling() const noexcept {
    return cancelling_.load(std::memory_order_acquire);
  }
  /// While it runs: lets a cancellation that is on its way arrive now. Returns true if there is
  /// one.
  [[nodiscard]] virtual bool catch_up_with_cancellation() noexcept { return false; }
  [[nodiscard]] WaitState& wait_state() noexcept { return wait_; }

  [[nodiscard]] const Context& context() const noexcept { return context_; }
  [[nodiscard]] Executor& executor() const noexcept { return *context_.data_->executor; }
  [[nodiscard]] bool is_job() const noexcept { return is_job_; }

  /// For a scope, the coroutine that awaits it.
  [[nodiscard]] virtual const Coroutine* scope_caller() const noexcept { return nullptr; }
  [[nodiscard]] bool acts_for(const void* other) const noexcept;

  // For diagnostics, while no other thread can be running the coroutine.
  [[nodiscard]] Step step() const noexcept {
    return std::atomic_ref(const_cast<Step&>(step_)).load(std::memory_order_relaxed);
  }
  [[nodiscard]] Frame* innermost_frame() const noexcept { return top_; }
  [[nodiscard]] const Waiter* waiter() const noexcept {
    return step() == Step::wake ? waiter_ : nullptr;
  }

 protected:
  explicit Coroutine(bool is_job) noexcept : context_(), is_job_(is_job) {}
  ~Coroutine() {
    if (owns_context_) context_.~Context();
  }

  /// Makes the body's frame, which then belongs to the coroutine.
  virtual Frame& make_body() = 0;

  /// The last frame is gone. May destroy this object. Returns a coroutine to run on at once.
  virtual Coroutine* on_body_end(Ending ending) noexcept = 0;

  // Exactly one of these two comes before the first step. Borrowing spares children their parent's
  // count, which every thread of a pool would otherwise fight over.
  void own_context(Context context) noexcept {
    ::new (&context_) Context(std::move(context));
    owns_context_ = true;
  }
  void borrow_context(const Coroutine& outer) noexcept {
    ::new (&context_) Context(Ref<ContextData>::adopt(outer.context_.data_.get()));
  }
  /// Makes a borrowed context last as long as this object.
  void keep_context() noexcept {
    if (!std::exchange(owns_context_, true)) context_.data_->retain();
  }

  /// From now on checks fail.
  void set_cancelling() noexcept { cancelling_.store(true, std::memory_order_release); }
  /// Ends the cancellable wait, if there is one, and every later one.
  void interrupt() noexcept;

 private:
  // A direct call is faster than a turn of the resume loop; the bound keeps the stack small.
  static constexpr std::uint8_t max_direct_depth = 16;

  Coroutine* advance(Activation& activation) noexcept;
  Coroutine* advance_inside_hooks(Activation& activation) noexcept;
  Coroutine* finish(Activation& activation, Ending ending) noexcept;
  Coroutine* enter_scope(Activation& activation) noexcept;
  [[nodiscard]] Step start() noexcept;
  [[nodiscard]] bool park(Activation& activation) noexcept;
  [[nodiscard]] Step wake() noexcept;
  void unwind(Activation& activation) noexcept;

  Frame* top_ = nullptr;
  union {
    Context context_;
  };
  union {
    Waiter* waiter_ = nullptr;  // During park and wake.
    Coroutine* inner_;          // During enter_scope and dispatch_scope.
  };
  std::exception_ptr error_;  // On its way from a finished frame to its caller.
  WaitState wait_;
  std::atomic<bool> cancelling_{false};
  Step step_ = Step::start;
  std::uint8_t depth_ = 0;
  bool unwound_ = false;
  bool owns_context_ = false;
  const bool is_job_;
};

}  // namespace galpi::detail
