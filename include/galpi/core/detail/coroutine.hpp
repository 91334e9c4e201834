#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <new>
#include <utility>

#include <galpi/core/context.hpp>
#include <galpi/core/detail/frame.hpp>
#include <galpi/core/detail/observer.hpp>
#include <galpi/core/detail/unloading.hpp>
#include <galpi/core/detail/wait_state.hpp>
#include <galpi/core/executor.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/relaxed_access.hpp>

namespace galpi {
class ThreadWork;
class Waiter;
}  // namespace galpi

namespace galpi::detail {

class Activation;
class RecentErrors;
struct ThreadState;

/// What the resume loop does next with a coroutine.
enum class Step : std::uint8_t {
  start,           ///< Make the body's frame and run it.
  start_checked,   ///< The same, unless the coroutine is cancelled.
  resume,          ///< Run the innermost frame.
  resume_checked,  ///< The same, or unwind if the coroutine is cancelled.
  unwind,          ///< Destroy frames, up to a boundary.
  deliver_error,   ///< Resume it with an error, once its cancelled children are done with it.
  yield,           ///< Go to the back of the dispatcher's queue.
  give_way,        ///< The same, and then wake if there is a waiter, or else resume unchecked.
  park,            ///< Leave the thread until the waiter is committed.
  wake,            ///< Carry on as that commit says.
  enter_scope,     ///< Run the inner coroutine; it sets this one's step when it completes.
  dispatch_scope,  ///< The same, through the inner coroutine's dispatcher.
};

/// How a body ended.
enum class Ending : std::uint8_t { returned, threw, unwound };

// Whether a coroutine is in its executor's queue. A blocked thread that waits for the coroutine may
// take its turn, but cannot take it out of that queue, which may be a foreign loop's.
//
//   from     call         to       the caller then
//   none     dispatch()   queued   hands it to the executor
//   queued   run()        none     runs it
//   queued   take_turn()  stale    runs it; the queue now has a share of the job
//   stale    dispatch()   queued   drops that share, and leaves the executor alone
//   stale    run()        none     drops that share
//
// A ticket is queued_locally if one thread alone can take it, which spares run() an atomic write.
enum class QueueTicket : std::uint8_t { none, queued, queued_locally, stale };

/// A chain of frames with a context: the body of a launch, of a scope or of start_coroutine.
///
/// One thread at a time owns it. A frame that suspends only notes the next step; the resume loop
/// takes that step once the native stack has returned to it. So no other thread gets the coroutine
/// while any of its frames is still executing. Other threads touch only what is atomic.
class GALPI_API Coroutine : public Runnable {
 public:
  /// Null if `runnable` is no coroutine.
  [[nodiscard]] static const Coroutine* from(const Runnable& runnable) noexcept {
    return runnable.is_coroutine() ? static_cast<const Coroutine*>(&runnable) : nullptr;
  }

  void run() noexcept final;
  /// Runs it as part of what the calling code does, and not as a turn that was dispatched.
  void run_here() noexcept { run_in(nullptr); }
  /// The rest of run(), for whoever has taken the ticket.
  void run_turn() noexcept { run_in(&executor()); }
  void on_rejected() noexcept override;

  // Cancelling one that has no job, and so lives only while its place among the roots is locked.
  /// Under that lock. If this returns true, the caller has the coroutine and ends its wait.
  [[nodiscard]] bool cancel_without_job() noexcept;
  void end_interrupted_wait() noexcept;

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

  /// Whether call() would run its callee on the native stack.
  [[nodiscard]] bool can_call_directly() const noexcept { return depth_ != max_direct_depth; }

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
  void leave(const Frame& frame) noexcept {
    top_ = frame.caller();
    if (frame.is_lender()) [[unlikely]] {
      pass_loans_to_caller(frame);
    }
  }

  /// Takes the exception being handled as the one that leaves the innermost frame.
  void capture_exception() noexcept;
  [[nodiscard]] bool has_error() const noexcept { return has_error_; }
  [[nodiscard]] std::exception_ptr take_error() noexcept;
  [[noreturn]] void rethrow();
  /// The running coroutine is getting an error that has left no frame.
  static void note_failed_operation() noexcept;

  /// True once, for a boundary that was resumed because the frames inside it were unwound.
  [[nodiscard]] bool take_unwound() noexcept {
    const bool was_unwound = unwound_;
    unwound_ = false;
    return was_unwound;
  }

  void set_step(Step step) noexcept { step_ = step; }
  /// For the thread that ends this coroutine's scope, while its own thread may be reading step().
  void set_step_after_scope(Step step) noexcept { store_relaxed(step_, step); }
  void wait_on(Waiter& waiter) noexcept {
    waiter_ = &waiter;
    step_ = Step::park;
  }
  void give_way(Waiter* holder) noexcept {
    waiter_ = holder;
    step_ = Step::give_way;
  }
  void wait_for_scope(Coroutine& inner, Step how) noexcept {
    inner_ = &inner;
    step_ = how;
  }
  void dispatch(DispatchReason reason) noexcept {
    if (has_observers()) [[unlikely]] {
      observe_dispatch(*this);
    }
    if (has_flag(watched | gives_way)) [[unlikely]] {
      return dispatch_watched(reason);
    }
    enqueue(reason);
  }

  /// For whoever queues it in place of its executor, and will call run().
  void mark_queued() noexcept { ticket_.store(ticket_for(executor()), std::memory_order_release); }

  [[nodiscard]] bool is_cancelling() const noexcept { return has_flag(cancelling); }
  /// It is a non_cancellable scope, or inside one.
  [[nodiscard]] bool is_cleanup() const noexcept { return has_flag(cleanup); }
  /// A blocked thread may be waiting for it.
  [[nodiscard]] bool is_watched() const noexcept { return has_flag(watched); }
  [[nodiscard]] bool is_queued() const noexcept {
    const QueueTicket ticket = ticket_.load(std::memory_order_relaxed);
    return ticket == QueueTicket::queued || ticket == QueueTicket::queued_locally;
  }
  [[nodiscard]] bool has_stale_ticket() const noexcept {
    return ticket_.load(std::memory_order_relaxed) == QueueTicket::stale;
  }

  /// While it runs: lets a cancellation that is on its way arrive now. Returns true if there is
  /// one.
  [[nodiscard]] virtual bool catch_up_with_cancellation() noexcept { return false; }
  [[nodiscard]] WaitState& wait_state() noexcept { return wait_; }

  [[nodiscard]] const Context& context() const noexcept { return context_; }
  [[nodiscard]] Executor& executor() const noexcept { return *context_.data_->executor; }
  [[nodiscard]] bool is_job() const noexcept { return has_flag(job_flag); }
  /// It is a job that runs several bodies in turn: the children of a when_all.
  [[nodiscard]] bool is_lane() const noexcept { return has_flag(lane_flag); }
  /// Its executor tries out orders of events.
  [[nodiscard]] bool is_explored() const noexcept { return executor().preempts_; }
  [[nodiscard]] bool is_confined_to_thread() const noexcept {
    return executor().threads_ == Executor::Threads::own;
  }

  // For the thread that runs it.
  [[nodiscard]] virtual const RecentErrors* recent_errors() const noexcept = 0;
  [[nodiscard]] virtual RecentErrors& make_recent_errors() = 0;
  virtual void set_thread_work(ThreadWork& /*work*/) noexcept {}
  /// Its turn's budget is spent, and it is about to give way. An operation is still beginning.
  virtual void on_giving_way() noexcept {}

  /// For a scope, the coroutine that awaits it.
  [[nodiscard]] virtual const Coroutine* scope_caller() const noexcept { return nullptr; }
  [[nodiscard]] bool acts_for(const void* other) const noexcept;

  // For diagnostics, while no other thread can be running the coroutine.
  [[nodiscard]] Step step() const noexcept { return load_relaxed(step_); }
  [[nodiscard]] Frame* innermost_frame() const noexcept { return top_; }
  [[nodiscard]] const Waiter* waiter() const noexcept {
    return step() == Step::wake ? waiter_ : nullptr;
  }
  /// Its wait for the next turn is being timed.
  void mark_wait_timed() noexcept { is_wait_timed_ = true; }
  [[nodiscard]] bool take_wait_timed() noexcept {
    if (!is_wait_timed_) return false;
    is_wait_timed_ = false;
    return true;
  }

  /// Tells the copy of galpi that has made it from others in the process.
  [[nodiscard]] virtual std::uint64_t copy_of_galpi() const noexcept;

 protected:
  // Once other threads can see a job, these change under its lock.
  static constexpr std::uint8_t cancelling = 1, job_flag = 2, cleanup = 4, watched = 8,
                                has_launched = 16, lane_flag = 32, is_exposed = 64, gives_way = 128;

  explicit Coroutine(bool is_job) noexcept : context_(), flags_(is_job ? job_flag : 0) {}
  ~Coroutine() {
    if (owns_context_) context_.~Context();
  }

  [[nodiscard]] bool has_flag(std::uint8_t flag) const noexcept {
    return (flags_.load(std::memory_order_acquire) & flag) != 0;
  }
  void set_flag(std::uint8_t flag, bool on = true) noexcept {
    const unsigned flags = flags_.load(std::memory_order_relaxed);
    flags_.store(static_cast<std::uint8_t>(on ? flags | flag : flags & ~unsigned{flag}),
                 std::memory_order_release);
  }

  /// Makes the body's frame, which then belongs to the coroutine.
  virtual Frame& make_body() = 0;

  // For a coroutine whose body `outer` runs on its native stack, as if it were a call.
  void continue_stack_of(const Coroutine& outer) noexcept {
    depth_ = static_cast<std::uint8_t>(outer.depth_ + 1);
  }
  /// Its step must be `resume`. Returns true if the body has returned.
  [[nodiscard]] bool run_body(Frame& body) noexcept {
    body.attach(*this, nullptr);
    top_ = &body;
    body.handle().resume();
    return !top_ && step_ == Step::resume && !has_error_;
  }
  void leave_native_stack() noexcept { depth_ = 0; }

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
    if (!owns_context_) context_.data_->retain();
    owns_context_ = true;
  }

  /// From now on checks fail.
  void set_cancelling() noexcept { set_flag(cancelling); }
  /// Ends the cancellable wait, if there is one, and every later one.
  void interrupt() noexcept;

  void set_error(std::exception_ptr error) noexcept {
    ::new (&error_) std::exception_ptr(std::move(error));
    has_error_ = true;
  }

  /// The innermost frame is about to lose its locals by `step`. Gives the step to take instead,
  /// or `yield` to be asked again later.
  [[nodiscard]] virtual Step wait_for_borrowers(Step step) noexcept { return step; }
  /// Inner frames are about to go, perhaps with the handles of an outer one's children.
  virtual void keep_children_held() noexcept {}
  virtual void pass_loans_to_caller(const Frame& /*ending*/) noexcept {}
  /// An error is leaving an operation or the innermost frame, or frames have been unwound.
  virtual void note_interruption() noexcept {}

  void enqueue(DispatchReason reason) noexcept {
    Executor& target = executor();
    ticket_.store(ticket_for(target), std::memory_order_release);
    target.dispatch(*this, reason == DispatchReason::timer ? reason_for_timer() : reason);
  }
  // The changes of a ticket that involve `stale`. Each returns true if it has made its change.
  [[nodiscard]] bool make_ticket_stale() noexcept;
  [[nodiscard]] bool renew_stale_ticket() noexcept;
  virtual void dispatch_watched(DispatchReason reason) noexcept { enqueue(reason); }
  virtual void on_stale_ticket() noexcept {}
  /// Dispatches a scope whose executor may run it at once. Returns true if it has completed
  /// meanwhile, and has left it to the calling code to run its caller.
  [[nodiscard]] virtual bool dispatch_as_inline_scope() noexcept { return false; }

 private:
  // A direct call is faster than a turn of the resume loop; the bound keeps the stack small.
  static constexpr std::uint8_t max_direct_depth = 16;

  [[nodiscard]] static QueueTicket ticket_for(const Executor& executor) noexcept {
    return executor.threads_ == Executor::Threads::own ? QueueTicket::queued_locally
                                                       : QueueTicket::queued;
  }
  [[nodiscard]] static DispatchReason reason_for_timer() noexcept;
  [[nodiscard]] bool may_have_borrowers(const Frame& frame) const noexcept {
    return has_flag(has_launched) && !frame.is_boundary() && (frame.is_lender() || !frame.caller());
  }

  [[nodiscard]] bool is_coroutine() const noexcept final { return true; }
  void run_in(const Executor* turn_of) noexcept;
  void resume_loop(const Executor* turn_of, ThreadState& thread) noexcept;
  Coroutine* advance(Activation& activation) noexcept;
  Coroutine* advance_inside_hooks(Activation& activation) noexcept;
  Coroutine* finish(Activation& activation, Ending ending) noexcept;
  Coroutine* enter_scope(Activation& activation) noexcept;
  Coroutine* try_again_later(Activation& activation) noexcept;
  [[nodiscard]] Step start() noexcept;
  [[nodiscard]] bool park(Activation& activation) noexcept;
  [[nodiscard]] Step wake() noexcept;
  [[nodiscard]] Step unwind(Activation& activation) noexcept;
  [[nodiscard]] Step deliver_error() noexcept;

  Frame* top_ = nullptr;
  union {
    Context context_;
  };
  union {
    Waiter* waiter_ = nullptr;  // During give_way, park and wake.
    Coroutine* inner_;          // During enter_scope and dispatch_scope.
    std::exception_ptr error_;  // While has_error_: on its way from a finished frame to its caller.
  };
  WaitState wait_;
  std::atomic<std::uint8_t> flags_;
  std::atomic<QueueTicket> ticket_{QueueTicket::none};
  Step step_ = Step::start;
  std::uint8_t depth_ = 0;
  bool has_error_ : 1 = false;
  bool unwound_ : 1 = false;
  bool owns_context_ : 1 = false;
  bool is_wait_timed_ : 1 = false;
};

}  // namespace galpi::detail
