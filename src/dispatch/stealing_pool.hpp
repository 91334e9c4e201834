#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include <galpi/core/blocked_thread.hpp>
#include <galpi/core/dispatcher.hpp>
#include <galpi/core/thread_host.hpp>
#include <galpi/job/cleanups.hpp>
#include <galpi/platform/spin_lock.hpp>
#include <galpi/support/intrusive_list.hpp>

#include "time_shares.hpp"
#include "timer_thread.hpp"
#include "turn_clock.hpp"
#include "work_queue.hpp"

namespace galpi::detail {

inline constexpr std::size_t cache_line = 64;

class StealingPool;

/// One thread of a StealingPool. As an Executor, it takes work that is never stolen.
class alignas(cache_line) Worker final : public Executor, public ListLink<Worker> {
 public:
  Worker(StealingPool& pool, std::size_t index, std::size_t pool_size);

  void dispatch(Runnable& runnable, DispatchReason reason) noexcept override;
  TimerQueue& timers() override;
  Executor* single_thread() noexcept override { return this; }
  [[nodiscard]] bool is_serial() const noexcept override { return true; }
  [[nodiscard]] const Executor* owner() const noexcept override;
  [[nodiscard]] std::string name() const override;
  [[nodiscard]] bool needs_calling_thread() const noexcept override;
  void drop_spent_work() noexcept override;

 private:
  friend StealingPool;

  class Thread;

  /// Itself, or the one that has taken its place in a pool of another size.
  [[nodiscard]] Worker& successor() const noexcept;
  void main() noexcept;
  /// Returns false if it had work left.
  bool forget_thread() noexcept;
  void push(Runnable& runnable, DispatchReason reason) noexcept;
  void run_while_busy(Runnable& first) noexcept;
  Runnable* pop() noexcept;
  Runnable* pop_while_idle() noexcept;
  Runnable* pop_follow_up() noexcept;
  Runnable* pop_any() noexcept;
  void begin_visit(unsigned follow_ups) noexcept;
  Source choose_source(TimeShares::Set ready) noexcept;
  Runnable* pop_own(Source source) noexcept;
  Runnable* pop_shared() noexcept;
  Runnable* pop_neighbour() noexcept;
  void account_for_time() noexcept;
  void fire_timers() noexcept;
  void end_slice() noexcept;
  [[nodiscard]] bool is_stuck_at(Instant time) const noexcept;
  Runnable* find_work() noexcept;
  Runnable* search(unsigned rounds) noexcept;
  Runnable* steal_from(Worker& victim, bool may_take_woken) noexcept;
  void take_all(RunQueue& into) noexcept;
  Runnable* keep(RunQueue& loot, DispatchReason as) noexcept;

  StealingPool& pool_;
  const std::size_t index_;
  std::vector<std::uint32_t> woken_seen_;  // Each worker's woken_added() at this one's last look.

  // A *visit* to a source is one turn from it and the follow-ups: what that turn has set going.
  TurnClock clock_;
  TimeShares shares_;
  unsigned follow_ups_left_ = 0;
  std::chrono::nanoseconds visit_length_{};
  Instant slice_began_;
  std::size_t neighbour_;  // The index of the worker that this one checked last.
  bool is_neighbour_stuck_ = false;
  std::uint32_t slices_since_taking_started_ = 0;

  // Guarded by the pool's mutex, as is this worker's place among the sleepers.
  std::condition_variable wake_up_;
  bool has_exited_ = true;
  std::thread thread_;

  alignas(cache_line) SpinLock lock_;
  std::atomic<bool> has_pinned_{false};
  WorkQueue queue_;
  RunQueue pinned_;
  std::atomic<Instant> last_seen_{};  // When it last began a slice.
};

// A worker is running, searching (spinning over the others' queues) or asleep. One sleeper may be
// the watcher, whose sleep is short.
//
// New coroutines are worth waking a worker for. A woken one usually is not: its waker is about to
// suspend, and moving it costs more than the wait. So it is stolen only once it has waited for a
// round of a search, and it is the watcher that notices a worker stuck in a long run.
//
// Busy workers do not search. Once in a time slice, each checks on one other, and serves its queue
// for as long as it is stuck.
//
// No work is forgotten. Whoever queues work reads the counts below inside that queue's lock, and
// wakes a sleeper unless somebody is searching (or, for a woken coroutine, watching). A worker that
// stops searching first changes the counts and then looks at every queue, under each one's lock.
// One of the two comes second, and sees the other.
//
// A thread that blocks on a job moves its queue to the shared one, and dispatches as an outsider
// until the wait ends. For each such thread there may be a spare: a thread of the elastic pool that
// runs shared and stolen work for as long as it finds any.
//
// shutdown() and a fork leave the pool without threads, and the next piece of work starts them.
class StealingPool final : public Executor,
                           public ThreadOwner,
                           public std::enable_shared_from_this<StealingPool> {
 public:
  static constexpr std::size_t most_threads = 4096;

  /// It has no thread yet.
  StealingPool(std::size_t threads, std::string name, ThreadKind kind);
  ~StealingPool() override;

  void dispatch(Runnable& runnable, DispatchReason reason) noexcept override;
  TimerQueue& timers() override { return timers_; }
  Executor* single_thread() noexcept override;
  [[nodiscard]] bool is_serial() const noexcept override { return workers_.size() == 1; }
  [[nodiscard]] bool needs_calling_thread() const noexcept override;
  void drop_spent_work() noexcept override;
  [[nodiscard]] std::string name() const override { return name_; }

  /// Starts the threads that are missing.
  ///
  /// Throws: as ThreadHost::start_thread().
  void start();
  /// While it has no thread, and nobody else uses it.
  void resize(std::size_t threads);
  void close();

  bool join_threads() noexcept override;
  [[nodiscard]] bool has_queued_work() noexcept override;
  bool forget_threads() noexcept override;
  void on_exit() noexcept override { timers_.on_exit(); }
  [[nodiscard]] const TimerQueue* clock() const noexcept override { return &timers_; }

 private:
  friend Worker;

  class Spare;
  enum class Awakening : std::uint8_t { called, watch_is_due, exit };
  enum class Backlog : std::uint8_t { none, woken, urgent };

  [[nodiscard]] bool wants_waking(bool is_urgent) const noexcept {
    return sleeping_.load(std::memory_order_relaxed) != 0 &&
           searching_.load(std::memory_order_relaxed) == 0 &&
           (is_urgent || !is_watched_.load(std::memory_order_relaxed));
  }
  [[nodiscard]] bool has_shared() const noexcept {
    return has_shared_.load(std::memory_order_relaxed);
  }

  void share(Runnable& runnable) noexcept;
  void take_shared(RunQueue& into, bool takes_batch) noexcept;
  void pin(Worker& worker, Runnable& runnable) noexcept;
  void wake_one() noexcept;
  void stop_searching() noexcept;
  Awakening sleep(Worker& worker) noexcept;
  void run(Runnable& runnable) noexcept {
    if (closing_.load(std::memory_order_relaxed)) [[unlikely]] {
      turn_away(runnable);
    } else {
      runnable.run();
    }
    count_turn();
  }
  void turn_away(Runnable& runnable) noexcept;
  void wait_until_idle() noexcept;

  [[nodiscard]] bool may_need_spare() const noexcept {
    return unreplaced_.load(std::memory_order_relaxed) > 0;
  }
  /// For a thread that blocks. Returns false if no spare may take its place.
  [[nodiscard]] bool begin_blocking(BlockingCause cause) noexcept;
  void end_blocking() noexcept;
  void share_all(RunQueue& work) noexcept;
  /// Starts a spare if a blocked thread has none. It may release `lock`, which is of mutex_.
  void add_spare(std::unique_lock<std::mutex>& lock) noexcept;
  /// The same, without the lock.
  void offer_spare() noexcept;
  /// Null if the spare is to retire, as it then has.
  Runnable* next_for_spare(bool may_take) noexcept;

  /// For work that finds its worker gone. Returns false if it is to be rejected, and has then
  /// released `lock`, which is of mutex_.
  [[nodiscard]] bool restart(std::unique_lock<std::mutex>& lock) noexcept;
  /// Under close_mutex_.
  void join_workers() noexcept;

  // Under mutex_.
  void start_workers();
  [[nodiscard]] bool has_waiting_work() const noexcept;
  void wake(Worker& worker) noexcept;
  Backlog survey() noexcept;

  const std::string name_;
  const ThreadKind kind_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<std::unique_ptr<Worker>> replaced_workers_;  // A Dispatcher may still point to one.
  std::atomic<bool> has_all_threads_{false};
  std::atomic<bool> closing_{false};
  TimerThread timers_;
  std::mutex close_mutex_;
  Cleanups cleanups_;
  std::atomic<bool> has_promised_one_thread_{false};

  alignas(cache_line) std::atomic<unsigned> searching_{0};
  std::atomic<unsigned> sleeping_{0};
  std::atomic<int> unreplaced_{0};  // Blocked threads less spares. It changes under mutex_.
  std::atomic<bool> is_watched_{false};
  std::atomic<bool> has_shared_{false};

  alignas(cache_line) std::mutex mutex_;
  RunQueue shared_;  // From outside the pool.
  IntrusiveList<Worker> sleepers_;
  Worker* watcher_ = nullptr;
  std::chrono::microseconds watch_period_{};
  std::uint32_t woken_at_last_survey_ = 0;
  bool workers_may_exit_ = false;
  std::size_t live_workers_ = 0;
  std::size_t next_to_pin_ = 0;
  std::size_t blocked_ = 0;
  std::size_t spares_ = 0;
  std::condition_variable may_be_idle_;  // Only while closing.
};

}  // namespace galpi::detail
