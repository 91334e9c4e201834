#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include <galpi/platform/compiler.hpp>

namespace galpi {

class BlockedThread;
class Caller;
class Dispatcher;
class TimerQueue;

namespace detail {
class Coroutine;
class ImmediateExecutor;
class Meters;
class ThreadAccess;
class UnconfinedPause;
}  // namespace detail

/// Something that an Executor runs once per dispatch, such as a coroutine's next step.
class GALPI_API Runnable {
 public:
  Runnable() = default;
  Runnable(const Runnable&) = delete;
  Runnable& operator=(const Runnable&) = delete;

  /// The object may be dispatched again, or gone, by the time this returns.
  virtual void run() noexcept = 0;

  /// Called before run() when the executor has closed. A coroutine cancels its job, unless it is
  /// inside non_cancellable().
  virtual void on_rejected() noexcept {}

  /// For one that is queued: true if it has nothing left to do, such as a job that a blocked thread
  /// has run to its end. Any thread may then take it out of the queue and call drop_spent() for
  /// run().
  [[nodiscard]] virtual bool is_spent() const noexcept { return false; }
  virtual void drop_spent() noexcept { run(); }

 protected:
  ~Runnable() = default;

 private:
  friend class RunQueue;
  friend detail::Coroutine;
  friend detail::UnconfinedPause;

  [[nodiscard]] virtual bool is_coroutine() const noexcept { return false; }
  [[nodiscard]] virtual const Runnable* stands_for() const noexcept { return this; }

  Runnable* next_runnable_ = nullptr;
};

/// A first-in first-out queue of runnables that never allocates. It has no lock of its own.
class RunQueue {
 public:
  constexpr RunQueue() = default;
  RunQueue(const RunQueue&) = delete;
  RunQueue& operator=(const RunQueue&) = delete;

  [[nodiscard]] bool empty() const noexcept { return head_ == nullptr; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  void push(Runnable& runnable) noexcept {
    runnable.next_runnable_ = nullptr;
    (head_ ? tail_->next_runnable_ : head_) = &runnable;
    tail_ = &runnable;
    ++size_;
  }

  /// Null if the queue is empty.
  [[nodiscard]] Runnable* pop() noexcept {
    if (!head_) return nullptr;
    --size_;
    return std::exchange(head_, head_->next_runnable_);
  }

  /// Moves all of `other` to the back.
  void take_all(RunQueue& other) noexcept {
    if (other.empty()) return;
    (head_ ? tail_->next_runnable_ : head_) = std::exchange(other.head_, nullptr);
    tail_ = other.tail_;
    size_ += std::exchange(other.size_, 0);
  }

  /// Moves those that are spent to `spent`, and keeps the order of the others.
  void move_spent_to(RunQueue& spent) noexcept {
    for (std::size_t left = size_; left > 0; --left) {
      Runnable& runnable = *pop();
      (runnable.is_spent() ? spent : *this).push(runnable);
    }
  }

  /// Empties a queue of spent ones. Hold no lock.
  void drop_all() noexcept {
    while (Runnable* runnable = pop()) runnable->drop_spent();
  }

 private:
  Runnable* head_ = nullptr;
  Runnable* tail_ = nullptr;
  std::size_t size_ = 0;
};

/// Why a runnable is dispatched. It is a hint, which an executor may ignore.
enum class DispatchReason : std::uint8_t {
  started,  ///< It is new work.
  resumed,  ///< Its wait has ended.
  yielded,  ///< It gives way, and belongs behind what is waiting.
  timer,    ///< This executor's timers() woke it. A loop that is firing them may run it at once.
};

/// Decides where coroutines run. Derive from it to make a Dispatcher of your own; only dispatch()
/// is needed.
///
/// Threading: every member is called from any thread.
class GALPI_API Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  /// Arranges one call of `runnable.run()`, after this has returned or on another thread. If that
  /// can no longer happen, calls reject(runnable).
  ///
  /// Lifetime: once queued, the runnable may finish and drop the last handle to this executor.
  ///   After queueing it, touch members only under a lock that the destructor takes too.
  virtual void dispatch(Runnable& runnable, DispatchReason reason) noexcept = 0;

  /// The clock and timers of delays and timeouts. By default, those of one shared thread.
  [[nodiscard]] virtual TimerQueue& timers();

  /// An executor that runs on just one of this one's threads: `this`, or one that it owns. Null,
  /// the default, if there is none. Fibers need it.
  [[nodiscard]] virtual Executor* single_thread() noexcept { return nullptr; }

  /// True if it runs one coroutine at a time. when_all then starts its children in order, and does
  /// not divide them among threads.
  [[nodiscard]] virtual bool is_serial() const noexcept { return threads_ != Threads::any; }

  /// The executor whose single_thread() gives this one, if that is another. A flow may emit from
  /// here to a collector that runs there.
  [[nodiscard]] virtual const Executor* owner() const noexcept { return nullptr; }

  /// True if nothing dispatched here can run while the calling thread is blocked, as on a GUI
  /// loop's own thread. A blocking call then runs the coroutines that it waits for by itself.
  [[nodiscard]] virtual bool needs_calling_thread() const noexcept { return false; }

  /// True if the calling code could run this executor's coroutines itself, as
  /// Dispatcher::immediate() then does. By default: if needs_calling_thread(), or inside one of
  /// those coroutines.
  [[nodiscard]] virtual bool is_current() const noexcept;

  /// True if the calling thread is one of those that run this executor's loop, but may run its
  /// coroutines only from inside poll(), as with an Asio strand.
  [[nodiscard]] virtual bool can_poll_here() const noexcept { return false; }

  /// Calls `thread.run_awaited(*this)` if it can get inside this executor without waiting.
  virtual void poll(BlockedThread& /*thread*/) noexcept {}

  /// A library is being unloaded, and runnables that are spent may be its own. An executor whose
  /// queue may not move meanwhile, as on the calling thread's loop, drops them now.
  virtual void drop_spent_work() noexcept {}

  /// What limited_parallelism() makes its views of, if they may be wider than this executor.
  [[nodiscard]] virtual const Dispatcher* base_of_views() const noexcept { return nullptr; }

  /// True if it has no threads, and runs a coroutine on whichever dispatches it.
  [[nodiscard]] bool is_unconfined() const noexcept { return threads_ == Threads::none; }

  /// For messages and dumps.
  [[nodiscard]] virtual std::string name() const { return "custom"; }

  /// Its name in runtime_metrics(), which asks once. Override it if name() changes over time.
  [[nodiscard]] virtual std::string metrics_name() const { return name(); }

  /// True if its threads are meant for blocking calls, as those of io() are. A Watchdog then leaves
  /// its coroutines alone.
  [[nodiscard]] virtual bool allows_blocking() const noexcept { return false; }

 protected:
  enum class Threads : std::uint8_t {
    any,
    own,   ///< It runs work only on the thread for which needs_calling_thread() is true.
    none,  ///< It is unconfined.
  };

  /// With Threads::own, each turn of a coroutine is spared an atomic write.
  explicit Executor(Threads threads) noexcept : threads_(threads) {}

  /// In dispatch(): true if the calling code is a coroutine that has budget left. One that gives
  /// way has then chosen to, and has not kept others waiting for long.
  [[nodiscard]] static bool caller_has_budget() noexcept;

  /// Cancels the runnable's coroutine and unwinds it on the calling thread. Hold no lock. Inside
  /// an unconfined coroutine the unwinding is only queued, unless an ExecutorClosing is held.
  static void reject(Runnable& runnable) noexcept;

  /// For an executor that tries out orders of events. From now on Caller::carry_on() calls
  /// preempt(). Call it before any coroutine runs here.
  void enable_preemption() noexcept { preempts_ = true; }

  /// May let others run before `caller` goes on. Returns what its suspend() must return.
  [[nodiscard]] virtual bool preempt(const Caller& /*caller*/) noexcept { return false; }

 private:
  friend Caller;
  friend Dispatcher;
  friend detail::Coroutine;
  friend detail::ImmediateExecutor;
  friend detail::Meters;
  friend detail::ThreadAccess;

  /// Made when first asked for, and then kept, so that all handles to it are equal.
  struct ImmediateView {
    ~ImmediateView() { delete executor.load(std::memory_order_acquire); }

    std::atomic<Executor*> executor{nullptr};
  };

  // Virtual, so that the view has the code of the same copy of galpi as this executor.
  [[nodiscard]] virtual Executor& immediate_view();
  void note_thread() noexcept;

  const Threads threads_ = Threads::any;
  bool preempts_ = false;
  // Tells the one thread that has run its coroutines. Null before the first; `this` after a second.
  std::atomic<const void*> only_thread_{nullptr};
  ImmediateView immediate_view_;
  Executor* immediate_base_ = nullptr;       // Null unless this is such a view.
  std::atomic<std::uint64_t> meter_key_{0};  // Tells its entry in runtime_metrics().
};

}  // namespace galpi
