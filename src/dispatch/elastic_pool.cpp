#include "elastic_pool.hpp"

#include <exception>

#include <galpi/core/unhandled.hpp>

namespace galpi::detail {

void ElasticPool::dispatch(Runnable& runnable, DispatchReason reason) noexcept {
  // A runner that yields has just freed its own thread.
  if (reason == DispatchReason::yielded && threads_.has_calling_thread()) {
    return threads_.run_next(runnable);
  }
  try {
    threads_.run(runnable, ElasticThreads::Shortage::wait_for_any_thread);
  } catch (const std::exception&) {
    report_unhandled_error({std::current_exception(), {}, {}});
    reject(runnable);
  }
}

bool ElasticPool::join_threads() noexcept {
  const bool had_timers = timers_.join_threads();
  return threads_.join_threads() || had_timers;
}

bool ElasticPool::has_queued_work() noexcept {
  return threads_.has_queued_work() || timers_.has_queued_work();
}

bool ElasticPool::forget_threads() noexcept {
  const bool had_no_timers = timers_.forget_threads();
  return threads_.forget_threads() && had_no_timers;
}

void ElasticPool::on_exit() noexcept {
  timers_.on_exit();
  threads_.on_exit();
}

}  // namespace galpi::detail
