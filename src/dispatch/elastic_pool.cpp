// dispatchers::io(): a limited view of a pool that has a thread for every piece of work.

#include "elastic_pool.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include <galpi/core/unhandled.hpp>
#include <galpi/dispatch/thread_pool.hpp>
#include <galpi/support/exit_gate.hpp>
#include <galpi/support/intrusive_list.hpp>
#include <galpi/support/stand_ins.hpp>

#include "limited.hpp"
#include "platform/threads.hpp"

namespace galpi {
namespace detail {
namespace {

constexpr std::size_t least_io_parallelism = 64;
constexpr auto idle_thread_lifetime = std::chrono::seconds(10);

constinit thread_local bool is_elastic_thread = false;

/// It runs only the runners of LimitedExecutors and the spare workers of pools, and is never
/// destroyed.
class ElasticPool final : public Executor {
 public:
  ElasticPool() { close_gate_at_exit(); }

  void dispatch(Runnable& runnable, DispatchReason reason) noexcept override {
    std::unique_lock lock(mutex_);
    queue_.push(runnable);
    // A runner that yields has just freed its own thread.
    if (reason == DispatchReason::yielded && is_elastic_thread) return;
    if (Sleeper* sleeper = sleepers_.pop_front()) return sleeper->wake_up.notify_one();
    try {
      std::thread(&ElasticPool::serve, this).detach();
      ++threads_;
    } catch (const std::exception&) {
      if (threads_ > 0) return;  // The work waits for one of them.
      Runnable* const refused = queue_.pop();
      lock.unlock();
      report_unhandled_error({std::current_exception(), {}, {}});
      reject(*refused);
    }
  }

  [[nodiscard]] std::string name() const override { return "io"; }

 private:
  struct Sleeper : ListLink<Sleeper> {
    std::condition_variable wake_up;
  };

  void serve() noexcept {
    name_this_thread("io");
    is_elastic_thread = true;
    const GatedThread gated(true);
    while (Runnable* runnable = next()) runnable->run();
  }

  // The newest sleeper is woken first, so that the others can expire.
  Runnable* next() noexcept {
    const GateSleep asleep;
    std::unique_lock lock(mutex_);
    while (queue_.empty()) {
      Sleeper self;
      sleepers_.push_front(self);
      if (!self.wake_up.wait_for(lock, idle_thread_lifetime, [&] { return !self.is_linked(); })) {
        sleepers_.remove(self);
        --threads_;
        return nullptr;
      }
    }
    return queue_.pop();
  }

  std::mutex mutex_;
  RunQueue queue_;
  IntrusiveList<Sleeper> sleepers_;
  std::size_t threads_ = 0;
};

}  // namespace

const Dispatcher& elastic_pool() {
  static const auto* const instance = new Dispatcher(make_dispatcher<ElasticPool>());
  return *instance;
}

}  // namespace detail

Dispatcher dispatchers::io() {
  if (const auto* stand_ins = detail::stand_ins()) return stand_ins->io;
  static const auto* const instance = new Dispatcher(make_dispatcher<detail::LimitedExecutor>(
      detail::elastic_pool(), std::max(detail::least_io_parallelism, available_cores()), "io",
      true));
  return *instance;
}

}  // namespace galpi
