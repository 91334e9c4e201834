#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <string>

#include <galpi/core/dispatcher.hpp>

namespace galpi::detail {

/// Runs its work on another dispatcher, in order, through at most `limit` runners at a time.
class LimitedExecutor final : public Executor,
                              public std::enable_shared_from_this<LimitedExecutor> {
 public:
  /// If it `is_elastic`, views of it stand on `base` and are not bound by its own limit, and a
  /// runner that blocks on a job is replaced. Any other limit is a promise, and holds even then.
  LimitedExecutor(Dispatcher base, std::size_t limit, std::string name, bool is_elastic);
  ~LimitedExecutor() override;

  void dispatch(Runnable& runnable, DispatchReason reason) noexcept override;
  TimerQueue& timers() override { return base_.executor().timers(); }
  Executor* single_thread() noexcept override;
  [[nodiscard]] bool is_serial() const noexcept override {
    return limit_ == 1 || base_.executor().is_serial();
  }
  [[nodiscard]] bool needs_calling_thread() const noexcept override;
  void drop_spent_work() noexcept override;
  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] bool allows_blocking() const noexcept override {
    return base_.executor().allows_blocking();
  }

  [[nodiscard]] const Dispatcher* base_of_views() const noexcept override {
    return is_elastic_ ? &base_ : nullptr;
  }

  /// While it has no work.
  void set_limit(std::size_t limit) noexcept;

 private:
  class Runner;
  class ElasticThread;

  /// Starts a runner if there is work and room for one.
  void add_runner(std::unique_lock<std::mutex>& lock, bool is_for_new_work = true) noexcept;

  /// With nothing left, `runner` retires.
  Runnable* next_or_retire(Runner& runner) noexcept;

  const Dispatcher base_;
  std::atomic<std::size_t> limit_;  // Changes under mutex_.
  const std::string name_;
  const bool is_elastic_;
  const bool is_in_virtual_time_;

  std::mutex mutex_;
  RunQueue queue_;
  std::size_t runners_ = 0;
  std::size_t blocked_ = 0;        // Runners that do not count towards the limit.
  std::unique_ptr<Runner> spare_;  // There is one whenever no runner is at work.
};

}  // namespace galpi::detail
