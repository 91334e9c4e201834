#include "callers_loop.hpp"

#include <map>
#include <mutex>
#include <utility>

#include <galpi/support/lifetime.hpp>

namespace galpi::detail {
namespace {

constinit thread_local const CallersLoop* loop_in_turn = nullptr;

struct AllLoops {
  std::mutex mutex;
  std::map<const Executor*, const CallersLoop*> by_executor;
};

AllLoops& all_loops() noexcept {
  static NeverDestroyed<AllLoops> loops;
  return *loops;
}

}  // namespace

CallersLoop::Turn::Turn(const CallersLoop& loop) noexcept
    : outer_(std::exchange(loop_in_turn, &loop)) {}

CallersLoop::Turn::~Turn() { loop_in_turn = outer_; }

CallersLoop::CallersLoop(const Executor* self) : self_(self) {
  AllLoops& loops = all_loops();
  const std::lock_guard lock(loops.mutex);
  loops.by_executor.emplace(self_, this);
}

CallersLoop::~CallersLoop() {
  AllLoops& loops = all_loops();
  const std::lock_guard lock(loops.mutex);
  loops.by_executor.erase(self_);
}

std::shared_ptr<const CallersLoop> CallersLoop::find(const Executor& executor) noexcept {
  if (loop_in_turn && loop_in_turn->self_ == &executor) return loop_in_turn->share_loop();
  // Such as a coroutine that was started undispatched, or that a blocked thread runs.
  AllLoops& loops = all_loops();
  const std::lock_guard lock(loops.mutex);
  const auto found = loops.by_executor.find(&executor);
  return found == loops.by_executor.end() ? nullptr : found->second->share_loop();
}

}  // namespace galpi::detail
