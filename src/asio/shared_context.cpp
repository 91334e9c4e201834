// The context exists only while it has work. So it has no thread or descriptor to give up at
// shutdown(), at unloading or after a fork, and to the runtime it is one more blocking call.

#include "shared_context.hpp"

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <utility>

#include <boost/asio/io_context.hpp>

#include <galpi/core/thread_host.hpp>
#include <galpi/core/unhandled.hpp>
#include <galpi/support/lifetime.hpp>

#include "platform/process.hpp"

namespace galpi::detail {
namespace {

// Spares a client that waits again and again from making a context each time.
constexpr std::chrono::milliseconds idle_context_lifetime{10};

/// Owns itself from its dispatch on.
class SharedContext final : public Runnable {
 public:
  static void start(const std::function<void(const boost::asio::any_io_executor&)>& start) {
    std::unique_lock lock(mutex());
    if (current && current->process_ == process_id()) {
      start(current->io_.get_executor());
      current->has_new_work_ = true;
      return current->work_came_.notify_one();
    }
    // Not dispatchers::io(), which a test may have put in virtual time.
    Executor& threads = ThreadHost::current().spare_threads();
    auto fresh = std::make_unique<SharedContext>();
    start(fresh->io_.get_executor());
    current = fresh.get();
    lock.unlock();
    threads.dispatch(*fresh.release(), DispatchReason::started);
  }

 private:
  static std::mutex& mutex() {
    static NeverDestroyed<std::mutex> mutex;
    return *mutex;
  }

  void on_rejected() noexcept override { has_thread_ = false; }

  void run() noexcept override {
    const std::unique_ptr<SharedContext> self(this);
    std::unique_lock lock(mutex());
    while (has_thread_ && std::exchange(has_new_work_, false)) {
      lock.unlock();
      io_.restart();
      while (!io_.stopped()) call_and_report([this] { io_.run(); });
      lock.lock();
      work_came_.wait_for(lock, idle_context_lifetime, [this] { return has_new_work_; });
    }
    current = nullptr;
  }

  static inline constinit SharedContext* current = nullptr;  // Under mutex().

  const long process_ = process_id();
  boost::asio::io_context io_;
  bool has_thread_ = true;
  bool has_new_work_ = true;  // Under mutex().
  std::condition_variable work_came_;
};

}  // namespace

void start_on_shared_context(
    const std::function<void(const boost::asio::any_io_executor&)>& start) {
  SharedContext::start(start);
}

}  // namespace galpi::detail
