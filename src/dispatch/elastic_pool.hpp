#pragma once

#include <condition_variable>
#include <cstddef>
#include <list>
#include <mutex>
#include <string>
#include <thread>

#include <galpi/core/executor.hpp>
#include <galpi/core/thread_host.hpp>
#include <galpi/support/intrusive_list.hpp>

#include "timer_thread.hpp"

namespace galpi::detail {

/// How many threads of one pool may be blocked, and have others do their work.
inline constexpr std::size_t most_blocked_threads = 4096;

/// The pool beneath dispatchers::io(), which has a thread for every piece of work. It runs only the
/// runners of LimitedExecutors and the spare workers of pools.
class ElasticPool final : public Executor, public ThreadOwner {
 public:
  void dispatch(Runnable& runnable, DispatchReason reason) noexcept override;
  TimerQueue& timers() override { return timers_; }
  [[nodiscard]] std::string name() const override { return "io"; }

  bool join_threads() noexcept override;
  [[nodiscard]] bool has_queued_work() noexcept override;
  bool forget_threads() noexcept override;
  void on_exit() noexcept override;
  [[nodiscard]] const TimerQueue* clock() const noexcept override { return &timers_; }

 private:
  using Threads = std::list<std::thread>;

  struct Sleeper : ListLink<Sleeper> {
    std::condition_variable wake_up;
  };

  void add_thread();
  void serve(Threads::iterator self) noexcept;
  /// Returns false if the thread is to end, and has then left threads_.
  bool sleep(Threads::iterator self) noexcept;
  bool join_last_to_end(std::unique_lock<std::mutex>& lock) noexcept;

  TimerThread timers_{ThreadKind::standard};

  std::mutex mutex_;
  RunQueue queue_;
  IntrusiveList<Sleeper> sleepers_;
  Threads threads_;
  std::thread last_to_end_;  // Each thread that ends joins the one before it.
  std::size_t joiners_ = 0;
  std::condition_variable thread_ended_;
};

}  // namespace galpi::detail
