// What happens to galpi's work when an Asio context is destroyed.
//
// A context first shuts its services down, newest first, and each destroys its pending handlers.
// The scheduler, being the oldest, goes last, and destroys whatever has been posted until its queue
// is empty. Only then are the services destroyed. So the destructor of a posted handler is the one
// place where all operations have let go and sockets can still be closed: coroutines unwind there.

#include "context_client.hpp"

#include <chrono>
#include <mutex>
#include <thread>
#include <unordered_set>
#include <utility>
#include <vector>

#include <boost/asio/execution_context.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>

#include "last_coroutines.hpp"

namespace galpi::detail {

namespace asio = boost::asio;

/// Those of one context, which they may outlive.
class ContextClients : public std::enable_shared_from_this<ContextClients> {
 public:
  /// Returns false if the context has begun to shut down.
  bool add(std::shared_ptr<ContextClient> client, const asio::any_io_executor& executor) {
    const std::lock_guard lock(mutex_);
    if (closed_) return false;
    if (!scheduler_) {
      scheduler_ = asio::require(innermost_executor(executor), asio::execution::blocking.never);
    }
    present_.insert(std::move(client));
    return true;
  }

  void remove(const std::shared_ptr<ContextClient>& client) noexcept {
    const std::lock_guard lock(mutex_);
    present_.erase(client);
  }

  void shut_down() {
    {
      const std::lock_guard lock(mutex_);
      closed_ = true;
      leaving_.assign(present_.begin(), present_.end());
      present_.clear();
    }
    for (const auto& client : leaving_) client->stop_posting();
    queue_sweep();
  }

 private:
  class Sweep {
   public:
    explicit Sweep(std::shared_ptr<ContextClients> owner) noexcept : owner_(std::move(owner)) {}
    Sweep(Sweep&&) = default;
    ~Sweep() {
      if (owner_) owner_->sweep();
    }

    void operator()() const noexcept {}

   private:
    std::shared_ptr<ContextClients> owner_;
  };

  void queue_sweep() {
    if (!scheduler_) return;
    const asio::any_io_executor scheduler = scheduler_;
    queueing_ = true;
    scheduler.execute(Sweep(shared_from_this()));
    queueing_ = false;
  }

  void sweep() noexcept {
    // Unwinding may block on a CoroutineScope's children, so their operations go first: those that
    // were queued, and then what their dropped handlers have posted.
    if (!queueing_ && ++sweeps_ <= 2) return queue_sweep();
    ExecutorClosing closing;
    bool settled = true;
    for (const auto& client : leaving_) settled = client->finish_pending() && settled;
    settled = coroutines_.try_to_end(leaving_, closing) && settled;
    // An executor that destroys what it is given at once offers no later turn.
    if (!settled && !queueing_) {
      // The rest is behind this in the queue, or on other threads, and only polling sees both.
      std::this_thread::sleep_for(std::chrono::microseconds(100));
      return queue_sweep();
    }
    coroutines_ = {};
    for (const auto& client : std::exchange(leaving_, {})) client->release_context();
    scheduler_ = nullptr;
  }

  std::mutex mutex_;
  std::unordered_set<std::shared_ptr<ContextClient>> present_;
  bool closed_ = false;

  // Once closed, these belong to the thread that destroys the context.
  asio::any_io_executor scheduler_;
  std::vector<std::shared_ptr<ContextClient>> leaving_;
  LastCoroutines coroutines_;
  bool queueing_ = false;
  std::size_t sweeps_ = 0;
};

namespace {

class ResidentService final : public asio::execution_context::service {
 public:
  using key_type = ResidentService;
  static inline asio::execution_context::id id;

  explicit ResidentService(asio::execution_context& context) : service(context) {}
  // One that is made during the shutdown is not told of it.
  ~ResidentService() override { shutdown(); }

  [[nodiscard]] const std::shared_ptr<ContextClients>& clients() const noexcept { return clients_; }

 private:
  void shutdown() override {
    if (!std::exchange(is_shut_down_, true)) clients_->shut_down();
  }

  std::shared_ptr<ContextClients> clients_ = std::make_shared<ContextClients>();
  bool is_shut_down_ = false;
};

}  // namespace

asio::any_io_executor innermost_executor(const asio::any_io_executor& executor) {
  asio::any_io_executor plain = asio::prefer(executor, asio::execution::outstanding_work.untracked);
  if (const auto* strand = plain.target<asio::strand<asio::any_io_executor>>()) {
    return innermost_executor(strand->get_inner_executor());
  }
  if (const auto* strand = plain.target<asio::strand<asio::io_context::executor_type>>()) {
    return strand->get_inner_executor();
  }
  if (const auto* strand = plain.target<asio::strand<asio::thread_pool::executor_type>>()) {
    return strand->get_inner_executor();
  }
  return plain;
}

void ContextClient::register_with(const asio::any_io_executor& executor) {
  asio::execution_context& context = asio::query(executor, asio::execution::context);
  clients_ = asio::use_service<ResidentService>(context).clients();
  if (clients_->add(shared_from_this(), executor)) return;
  stop_posting();
  release_context();
}

void ContextClient::unregister() noexcept { clients_->remove(shared_from_this()); }

}  // namespace galpi::detail
