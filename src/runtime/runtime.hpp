#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <galpi/runtime/runtime.hpp>

#include "core/runtime_link.hpp"
#include "dispatch/elastic_pool.hpp"
#include "dispatch/limited.hpp"
#include "dispatch/stealing_pool.hpp"
#include "dispatch/timer_thread.hpp"
#include "exit_pause.hpp"
#include "upkeep_thread.hpp"

namespace galpi::detail {

/// What debug/, which is of a later layer, adds to the runtime.
struct Diagnostics {
  /// Called while the runtime is being made.
  void (*start)(ThreadHost& host) noexcept;
  void (*observe_dispatch)(Coroutine& coroutine) noexcept;
  /// Calls run_turn().
  void (*observe_turn)(Coroutine& coroutine) noexcept;
  std::string (*dump)();
};

/// The owner of this copy of galpi's dispatchers and threads. Making it starts none of them, and it
/// is never destroyed. runtime.cpp has the dispatchers, shutdown.cpp their end, and fork.cpp a
/// fork.
class Runtime final : public RuntimeLink {
 public:
  explicit Runtime(const Diagnostics& diagnostics) noexcept;

  [[nodiscard]] static Runtime& get() noexcept { return static_cast<Runtime&>(runtime()); }

  void configure(RuntimeOptions options);
  void shut_down();

  void bind_main(const Dispatcher& dispatcher);
  void unbind_main(const Dispatcher& dispatcher) noexcept;

  // The steps of unloading, of which exit takes only the first.
  void begin_exit() noexcept;
  void unload() noexcept;

  Dispatcher cpu() override;
  Dispatcher cpu_without_starting() override;
  Dispatcher io() override;
  Dispatcher main() override;

  void add(const std::shared_ptr<ThreadOwner>& owner) override;
  void adopt(std::shared_ptr<ThreadOwner> owner) override;
  std::thread start_thread(ThreadKind kind, std::string name, std::function<void()> body) override;
  Executor& spare_threads() override;
  bool return_paused(const TimerQueue& clock) noexcept override;

  TimerQueue& shared_timers() noexcept override { return timers_; }
  TimerQueue& unconfined_timers() noexcept override { return unconfined_timers_; }
  Reporter reporter() noexcept override;
  Reporter exchange_reporter(Reporter reporter) noexcept override;
  void trim_later() noexcept override { trimmer_.request(); }
  void on_library_unloading() noexcept override;
  void on_new_thread() noexcept override;
  void on_wake() noexcept override;
  void on_long_run() noexcept override;
  void observe_dispatch(Coroutine& coroutine) noexcept override;
  void observe_turn(Coroutine& coroutine) noexcept override;
  void observe_taken_turn(Coroutine& coroutine) noexcept override {
    diagnostics_.observe_turn(coroutine);
  }
  void observe_need(Coroutine& coroutine) noexcept override { exit_pause_.note_need(coroutine); }
  void observe_end_of_wait() noexcept override { exit_pause_.note_end_of_wait(); }
  [[nodiscard]] bool is_exiting() const noexcept override { return is_active(Observer::exit); }
  std::string dump() override { return diagnostics_.dump(); }
  [[nodiscard]] bool has_lost_threads() const noexcept override { return has_lost_threads_; }

 private:
  /// Faulting memory in again costs more than a whole launch, so it is kept for a second first.
  class Trimmer final : public UpkeepThread {
   public:
    Trimmer() noexcept : UpkeepThread("galpi trimmer", std::chrono::seconds(1)) {}
    void on_exit() noexcept override { disable(); }

   private:
    bool step() noexcept override;
  };

  class Leftovers;

  static void watch_for_unloading(Runtime& made) noexcept;

  StealingPool& cpu_pool();
  void make_io();
  void run_thread(ThreadKind kind, const std::string& name, const RuntimeOptions* options,
                  const std::function<void()>& body) noexcept;
  [[nodiscard]] std::shared_ptr<const RuntimeOptions> options() noexcept;

  /// It allocates nothing, and holds no lock during a call.
  template <class Visit>
  void for_each_owner(const Visit& visit) {
    for (std::size_t index = 0;; ++index) {
      std::unique_lock lock(mutex_);
      if (index >= owners_.size()) break;
      const std::shared_ptr<ThreadOwner> owner = owners_[index].lock();
      lock.unlock();
      if (owner) visit(*owner);
    }
    visit(timers_);
    visit(unconfined_timers_);
    visit(exit_pause_);
    visit(trimmer_);
  }

  static void let_go_of_library(std::uint64_t copies) noexcept;
  void end_leftovers();
  void join_threads() noexcept;

  void before_fork() noexcept;
  void after_fork(bool is_child) noexcept;
  [[nodiscard]] bool wait_until_idle() noexcept;
  [[nodiscard]] bool has_work_for_threads() noexcept;

  const Diagnostics diagnostics_;
  TimerThread timers_{ThreadKind::standard, TimerThread::Clients::anyone};
  TimerThread unconfined_timers_{ThreadKind::standard, TimerThread::Clients::anyone};
  Trimmer trimmer_;
  ExitPause exit_pause_;

  // Each pointer is written once, under making_mutex_ and before its flag.
  std::mutex making_mutex_;
  std::shared_ptr<StealingPool> cpu_;
  std::shared_ptr<ElasticPool> elastic_;
  std::shared_ptr<LimitedExecutor> io_;
  std::atomic<bool> has_cpu_{false};
  std::atomic<bool> has_io_{false};

  // No other lock is taken under it, and no users' code is run.
  std::mutex mutex_;
  std::shared_ptr<const RuntimeOptions> options_;
  bool has_standard_threads_ = false;
  Reporter reporter_;
  std::vector<const Dispatcher*> main_bindings_;
  std::vector<std::weak_ptr<ThreadOwner>> owners_;
  std::vector<std::shared_ptr<ThreadOwner>> adopted_;

  std::mutex fork_mutex_;
  std::atomic<bool> is_forking_{false};
  bool was_idle_at_fork_ = false;
  std::atomic<bool> has_lost_threads_{false};
};

}  // namespace galpi::detail
