#include <galpi/core/detail/unconfined.hpp>

#include <algorithm>

#include <galpi/core/detail/thread_state.hpp>
#include <galpi/core/dispatcher.hpp>
#include <galpi/support/lifetime.hpp>

#include "chain_budget.hpp"
#include "runtime_link.hpp"

namespace galpi {
namespace {

using detail::this_thread_state;
using detail::ThreadState;

void drain_unconfined(ThreadState& thread) noexcept {
  thread.is_queueing_unconfined = true;
  if (!thread.unconfined_queue.empty()) {
    detail::ChainBudget budget;
    while (Runnable* runnable = thread.unconfined_queue.pop()) runnable->run();
  }
  thread.is_queueing_unconfined = false;
}

void run_unconfined(Runnable& runnable) noexcept {
  ThreadState& thread = this_thread_state();
  thread.unconfined_queue.push(runnable);
  if (!thread.is_queueing_unconfined) drain_unconfined(thread);
}

class Unconfined final : public Executor {
 public:
  Unconfined() noexcept : Executor(Threads::none) {}

  void dispatch(Runnable& runnable, DispatchReason /*reason*/) noexcept override {
    run_unconfined(runnable);
  }
  // Its coroutines run where their timers fire, so no other dispatcher shares those.
  TimerQueue& timers() override { return detail::runtime().unconfined_timers(); }
  [[nodiscard]] std::string name() const override { return "unconfined"; }
};

}  // namespace

Dispatcher dispatchers::unconfined() {
  // It has no state, so its handles need not count.
  static detail::NeverDestroyed<Unconfined> executor;
  return Dispatcher(std::shared_ptr<Executor>(std::shared_ptr<Executor>(), &*executor));
}

void Executor::reject(Runnable& runnable) noexcept {
  detail::UnconfinedBatch batch;
  batch.begin();
  runnable.on_rejected();
  run_unconfined(runnable);
}

namespace detail {

void UnconfinedBatch::begin() noexcept {
  if (!std::exchange(this_thread_state().is_queueing_unconfined, true)) outermost_ = true;
}

void UnconfinedBatch::end() noexcept { drain_unconfined(this_thread_state()); }

UnconfinedPause::UnconfinedPause() noexcept
    : outer_(std::exchange(this_thread_state().unconfined_pause, this)),
      outer_holds_any_(outer_ && outer_->holds_any()),
      was_queueing_(this_thread_state().is_queueing_unconfined) {
  end_holding();
}

UnconfinedPause::~UnconfinedPause() {
  this_thread_state().unconfined_pause = outer_;
  this_thread_state().unconfined_queue.take_all(set_aside_);
  this_thread_state().is_queueing_unconfined = was_queueing_;
  if (!was_queueing_) drain_unconfined(this_thread_state());
}

std::vector<const Runnable*> UnconfinedPause::held() {
  std::vector<const Runnable*> all;
  for (UnconfinedPause* pause = this; pause && pause->holds_any(); pause = pause->outer_) {
    RunQueue& queue = pause->set_aside_;
    all.reserve(all.size() + queue.size());
    for (std::size_t left = queue.size(); left > 0; --left) {
      Runnable& runnable = *queue.pop();
      queue.push(runnable);
      all.push_back(&runnable);
    }
  }
  return all;
}

void UnconfinedPause::run_held(const std::vector<const Runnable*>& sorted) noexcept {
  ThreadState& thread = this_thread_state();
  for (UnconfinedPause* pause = this; pause && pause->holds_any(); pause = pause->outer_) {
    RunQueue& queue = pause->set_aside_;
    for (std::size_t left = queue.size(); left > 0; --left) {
      Runnable& runnable = *queue.pop();
      const bool is_wanted = std::ranges::binary_search(sorted, runnable.stands_for());
      (is_wanted ? thread.unconfined_queue : queue).push(runnable);
    }
  }
  drain_unconfined(thread);
}

void UnconfinedPause::run_set_aside() noexcept {
  this_thread_state().unconfined_queue.take_all(set_aside_);
  drain_unconfined(this_thread_state());
}

void UnconfinedPause::begin_holding() noexcept {
  this_thread_state().is_queueing_unconfined = true;
}

void UnconfinedPause::end_holding() noexcept {
  set_aside_.take_all(this_thread_state().unconfined_queue);
  this_thread_state().is_queueing_unconfined = false;
}

}  // namespace detail
}  // namespace galpi
