#include "upkeep_thread.hpp"

#include <exception>
#include <utility>

#include <galpi/support/lifetime.hpp>

#include "platform/threads.hpp"

namespace galpi::detail {

void UpkeepThread::start() noexcept try {
  const std::lock_guard lock(mutex_);
  if (!has_threads || is_running_ || is_disabled_) return;
  if (thread_.joinable()) thread_.join();
  thread_ = ThreadHost::current().start_thread(ThreadKind::upkeep, name_, [this] { run(); });
  is_running_ = true;
} catch (const std::exception&) {
  is_requested_ = false;
}

void UpkeepThread::run() noexcept {
  const auto is_stopped = [this] { return thread_.get_id() != std::this_thread::get_id(); };
  for (;;) {
    is_requested_ = false;
    const bool has_more = step();
    std::unique_lock lock(mutex_);
    if (changed_.wait_for(lock, period_, is_stopped)) return;
    is_running_ = has_more || is_requested_;
    if (!is_running_) return;
  }
}

void UpkeepThread::disable() noexcept {
  mutex_.lock();
  is_disabled_ = true;
  mutex_.unlock();
  UpkeepThread::join_threads();
}

bool UpkeepThread::join_threads() noexcept {
  std::unique_lock lock(mutex_);
  if (!thread_.joinable() || thread_.get_id() == std::this_thread::get_id()) return false;
  std::thread ending = std::move(thread_);
  is_running_ = false;
  is_requested_ = false;
  changed_.notify_all();
  lock.unlock();
  ending.join();
  return true;
}

bool UpkeepThread::forget_threads() noexcept {
  start_afresh(is_requested_, mutex_, changed_, is_running_, thread_);
  return true;
}

}  // namespace galpi::detail
