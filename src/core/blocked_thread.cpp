#include <galpi/core/blocked_thread.hpp>

#include <utility>

namespace galpi {
namespace {

constinit thread_local BlockedThread* serving_thread = nullptr;
constinit thread_local PoolThread* pool_thread = nullptr;

}  // namespace

BlockedThread* BlockedThread::serving() noexcept { return serving_thread; }

BlockedThread* BlockedThread::exchange_serving(BlockedThread* thread) noexcept {
  return std::exchange(serving_thread, thread);
}

PoolThread::PoolThread(const Executor& pool) noexcept
    : pool_(pool), outer_(std::exchange(pool_thread, this)) {}

PoolThread::~PoolThread() { pool_thread = outer_; }

PoolThread* PoolThread::current() noexcept { return pool_thread; }

bool PoolThread::begin_blocking(BlockingCause cause) noexcept {
  if (blocked_calls_ == 0 && !hand_over(cause)) return false;
  ++blocked_calls_;
  return true;
}

void PoolThread::end_blocking() noexcept {
  if (--blocked_calls_ == 0) take_back();
}

}  // namespace galpi
