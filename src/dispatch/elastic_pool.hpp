#pragma once

#include <cstddef>
#include <string>

#include <galpi/core/executor.hpp>
#include <galpi/core/thread_host.hpp>

#include "elastic_threads.hpp"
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
  [[nodiscard]] bool allows_blocking() const noexcept override { return true; }

  bool join_threads() noexcept override;
  [[nodiscard]] bool has_queued_work() noexcept override;
  bool forget_threads() noexcept override;
  void on_exit() noexcept override;
  [[nodiscard]] const TimerQueue* clock() const noexcept override { return &timers_; }

 private:
  TimerThread timers_{ThreadKind::standard, TimerThread::Clients::pool};
  ElasticThreads threads_{ThreadKind::blocking, "io"};
};

}  // namespace galpi::detail
