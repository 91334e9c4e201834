#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include <galpi/core/executor.hpp>

// How galpi's own threads take part in shutdown(), exit and fork.

namespace galpi::detail {

enum class ThreadKind : std::uint8_t {
  own_pool,  ///< Of a ThreadPool.
  standard,  ///< Of cpu(), or the timers of a standard dispatcher.
  blocking,  ///< Of io(). Its work may never return.
  upkeep,    ///< It runs no coroutine, and takes no signal.
};

/// Something that starts threads when it has work, and can do without them in between.
///
/// Threading: every member is callable from any thread but its own.
class ThreadOwner {
 public:
  ThreadOwner(const ThreadOwner&) = delete;
  ThreadOwner& operator=(const ThreadOwner&) = delete;

  /// Lets its threads finish what is queued, and joins them. Returns false if there were none.
  virtual bool join_threads() noexcept = 0;

  /// Whether it has work that none of its threads has taken yet.
  [[nodiscard]] virtual bool has_queued_work() noexcept { return false; }

  /// In the child of a fork, where its threads are gone and its locks may be held. Returns false
  /// if they had work left.
  virtual bool forget_threads() noexcept = 0;

  /// The process is exiting. A thread that has ended must not be left unjoined.
  virtual void on_exit() noexcept {}

  /// The timers() of the coroutines that it runs, if it runs any.
  [[nodiscard]] virtual const TimerQueue* clock() const noexcept { return nullptr; }

 protected:
  ThreadOwner() = default;
  ~ThreadOwner() = default;
};

/// The runtime, as a ThreadOwner sees it.
///
/// Threading: every member is callable from any thread.
class ThreadHost {
 public:
  ThreadHost(const ThreadHost&) = delete;
  ThreadHost& operator=(const ThreadHost&) = delete;

  [[nodiscard]] GALPI_API static ThreadHost& current() noexcept;

  /// From now on `owner` is told of shutdown(), exit and fork, for as long as it lives.
  virtual void add(const std::shared_ptr<ThreadOwner>& owner) = 0;
  /// The same, and it lives until galpi is unloaded.
  virtual void adopt(std::shared_ptr<ThreadOwner> owner) = 0;

  /// Throws: std::system_error; Misuse in the child of a fork that came while galpi was busy.
  [[nodiscard]] virtual std::thread start_thread(ThreadKind kind, std::string name,
                                                 std::function<void()> body) = 0;

  /// Has a thread for every piece of work, such as to replace one that is blocked.
  [[nodiscard]] virtual Executor& spare_threads() = 0;

  /// Whether static objects are being destroyed, perhaps by a coroutine that has called exit().
  [[nodiscard]] virtual bool is_exiting() const noexcept = 0;

  /// For an executor that is closing: dispatches again those of its coroutines that exit has set
  /// aside. Returns false if there were none.
  virtual bool return_paused(const TimerQueue& clock) noexcept = 0;

 protected:
  ThreadHost() = default;
  ~ThreadHost() = default;
};

/// For a thread from start_thread(), after each piece of work.
void count_turn() noexcept;

/// While it lives, such a thread has no work, and neither exit nor fork waits for it. Its
/// destructor may wait for a fork, so hold no lock then.
class Idle {
 public:
  Idle() noexcept;
  Idle(const Idle&) = delete;
  Idle& operator=(const Idle&) = delete;
  ~Idle();
};

}  // namespace galpi::detail
