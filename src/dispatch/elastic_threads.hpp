#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <list>
#include <mutex>
#include <thread>

#include <galpi/core/executor.hpp>
#include <galpi/core/thread_host.hpp>
#include <galpi/support/intrusive_list.hpp>

namespace galpi::detail {

/// A thread for every piece of work. Each ends when it has been idle for a while.
class ElasticThreads final : public ThreadOwner {
 public:
  /// What becomes of work for which no thread can be started.
  enum class Shortage : std::uint8_t { refuse, wait_for_any_thread };

  ElasticThreads(ThreadKind kind, const char* name) noexcept : kind_(kind), name_(name) {}

  /// Throws: as ThreadHost::start_thread(), and has then not taken `runnable`.
  void run(Runnable& runnable, Shortage shortage);
  /// For one of these threads, which is about to be free.
  void run_next(Runnable& runnable) noexcept;

  [[nodiscard]] bool has_calling_thread() const noexcept;

  bool join_threads() noexcept override;
  [[nodiscard]] bool has_queued_work() noexcept override;
  bool forget_threads() noexcept override;
  void on_exit() noexcept override;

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

  const ThreadKind kind_;
  const char* const name_;

  std::mutex mutex_;
  RunQueue queue_;
  IntrusiveList<Sleeper> sleepers_;
  Threads threads_;
  std::thread last_to_end_;  // Each thread that ends joins the one before it.
  std::size_t joiners_ = 0;
  std::condition_variable thread_ended_;
};

}  // namespace galpi::detail
