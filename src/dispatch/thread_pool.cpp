#include <galpi/dispatch/thread_pool.hpp>

#include <utility>

#include <galpi/core/errors.hpp>
#include <galpi/core/thread_host.hpp>

#include "platform/cores.hpp"
#include "stealing_pool.hpp"

namespace galpi {

ThreadPool::ThreadPool(std::size_t threads, std::string name) {
  using detail::StealingPool;
  if (threads == 0 || threads > StealingPool::most_threads) {
    throw Misuse("a ThreadPool has from 1 to " + std::to_string(StealingPool::most_threads) +
                 " threads, not " + std::to_string(threads));
  }
  pool_ = std::make_shared<StealingPool>(threads, std::move(name), detail::ThreadKind::own_pool);
  detail::ThreadHost::current().add(pool_);
  try {
    pool_->start();
  } catch (...) {
    pool_->close();
    throw;
  }
}

ThreadPool::~ThreadPool() {
  try {
    close();
  } catch (const Misuse& misuse) {
    // A coroutine on this pool has called exit(). The runtime has stopped the others.
    if (!detail::ThreadHost::current().is_exiting()) abort_on_misuse(misuse.what());
    detail::ThreadHost::current().adopt(std::move(pool_));
  }
}

Dispatcher ThreadPool::dispatcher() const { return Dispatcher(pool_); }

void ThreadPool::close() { pool_->close(); }

std::size_t available_cores() { return detail::cores_of_process(); }

}  // namespace galpi
