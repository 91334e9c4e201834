#include <galpi/core/dispatcher.hpp>

#include <galpi/core/detail/activation.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/core/thread_loop.hpp>

namespace galpi {

Dispatcher::Dispatcher(std::shared_ptr<Executor> executor) : executor_(std::move(executor)) {
  if (!executor_) throw Misuse("a Dispatcher needs an Executor, but was given a null pointer");
}

std::optional<Dispatcher> Dispatcher::single_thread() const {
  Executor* const single = executor_->single_thread();
  if (!single) return std::nullopt;
  return Dispatcher(std::shared_ptr<Executor>(executor_, single));
}

ThreadLoop::ThreadLoop() noexcept : made_in_(detail::Activation::innermost()) {}

bool ThreadLoop::is_inside_coroutine() const noexcept {
  return detail::Activation::innermost() != made_in_;
}

ThreadLoop* ThreadLoop::current() noexcept { return detail::this_thread_state().loop; }

ThreadLoop* ThreadLoop::exchange_current(ThreadLoop* loop) noexcept {
  return std::exchange(detail::this_thread_state().loop, loop);
}

}  // namespace galpi
