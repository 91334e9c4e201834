#include <galpi/job/owned_scope.hpp>
#include <galpi/support/place.hpp>

#include <algorithm>
#include <exception>
#include <new>
#include <string>
#include <thread>
#include <vector>

#include <galpi/core/detail/unconfined.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/core/standard_dispatchers.hpp>
#include <galpi/core/thread_loop.hpp>
#include <galpi/core/timers.hpp>

#include "blocking.hpp"

namespace galpi {
namespace {

Job make_root(bool supervises, const Context& context, std::source_location where) {
  Context placed = context.executor()
                       ? context
                       : context + detail::StandardDispatchers::current().cpu_without_starting();
  return Job(
      detail::BodilessJob<void>::make({.is_supervisor = supervises}, std::move(placed), where));
}

// A child that drops the last reference to the scope's owner cannot be waited for, and nor can the
// jobs above it. Returns false in that case.
bool wait_for_children(detail::JobNode& root) {
  if (root.is_completed()) return true;
  const std::vector<detail::JobNode*> beneath = detail::jobs_beneath_caller(root);
  if (beneath.empty()) {
    detail::block_on(root, BlockingCause::destructor);
    return true;
  }
  detail::Jobs others;
  for (detail::JobNode* const job : beneath) {
    for (auto& child : job->children()) {
      if (std::ranges::find(beneath, child.get()) == beneath.end())
        others.push_back(std::move(child));
    }
  }
  detail::block_on_all(others, BlockingCause::destructor, root.launched_at());
  return false;
}

// A proper wait needs memory. This needs none, but runs the thread's other coroutines too.
void let_children_move() {
  struct EndOfRound final : Runnable {
    void run() noexcept override { is_reached = true; }
    bool is_reached = false;
  } end;
  const detail::UnconfinedPause pause;
  ThreadLoop* const loop = ThreadLoop::current();
  if (!loop) return std::this_thread::yield();
  const Dispatcher dispatcher = loop->dispatcher();
  TimerQueue& timers = dispatcher.executor().timers();
  timers.fire_next(timers.now());
  dispatcher.executor().dispatch(end, DispatchReason::yielded);
  loop->run_until(end.is_reached);
}

}  // namespace

CoroutineScope::CoroutineScope(const Context& context, std::source_location where)
    : CoroutineScope(make_root(false, context, where)) {}

CoroutineScope::CoroutineScope(Supervising /*tag*/, const Context& context,
                               std::source_location where)
    : CoroutineScope(make_root(true, context, where)) {}

CoroutineScope::CoroutineScope(Job job) noexcept : Scope(node_of(job)), job_(std::move(job)) {}

CoroutineScope::~CoroutineScope() {
  detail::JobNode& root = node_of(job_);
  root.cancel();
  for (;;) {
    try {
      if (wait_for_children(root)) root.destroy_objects();
      return;
    } catch (const std::bad_alloc&) {
      let_children_move();
    } catch (const std::exception& error) {
      abort_on_misuse("the CoroutineScope made at " + detail::place_of(root.launched_at()) +
                      " cannot be destroyed here: " + error.what());
    }
  }
}

Job CoroutineScope::close() const {
  node_of(job_).close();
  return job_;
}

}  // namespace galpi
