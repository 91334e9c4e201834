#include "virtual_loop.hpp"

#include <algorithm>
#include <utility>

#include <galpi/core/detail/activation.hpp>
#include <galpi/core/detail/background_work.hpp>
#include <galpi/test/run_test.hpp>

#include "schedule.hpp"
#include "unconfined_test_executor.hpp"

namespace galpi::detail {
namespace {

// Who waits can change while other threads work, so an idle loop asks again this often.
constexpr auto idle_poll = std::chrono::milliseconds(20);

// Nobody tells the loop when an outside wait is over, so a pause for one is no longer than this.
constexpr auto outside_poll = std::chrono::milliseconds(1);

Instant real_now() { return std::chrono::steady_clock::now(); }

bool is_in_foreground(const Runnable& runnable) noexcept {
  const Coroutine* const coroutine = Coroutine::from(runnable);
  return !coroutine || !coroutine->context().get<BackgroundWork>();
}

}  // namespace

VirtualLoop::VirtualLoop(Watch& watch, Schedule* schedule, Duration outside_time)
    : watch_(watch),
      schedule_(schedule),
      unconfined_(std::make_unique<UnconfinedTestExecutor>(*this)),
      outside_(outside_time) {
  knows_background_ = true;
  if (schedule) enable_preemption();
}

VirtualLoop::~VirtualLoop() { const std::lock_guard wait_for_dispatchers(mutex_); }

Dispatcher VirtualLoop::unconfined_dispatcher() {
  return Dispatcher(std::shared_ptr<Executor>(shared_from_this(), unconfined_.get()));
}

void VirtualLoop::enqueue(Runnable& runnable, DispatchReason reason, Order order) noexcept {
  if (reason == DispatchReason::timer && std::this_thread::get_id() == thread_ && !schedule_) {
    return runnable.run();
  }
  std::unique_lock lock(mutex_);
  if (closed_) {
    lock.unlock();
    return reject(runnable);
  }
  (schedule_ && order == Order::of_arrival ? ready_in_order_ : ready_).push(runnable);
  if (is_in_foreground(runnable)) ++ready_in_foreground_;
  changed_.notify_one();
}

void VirtualLoop::run_until(const bool& done) {
  while (!done) {
    if (step() || pause_before_jump(peek_deadline())) continue;
    if (!jump_to_next_timer(Instant::max())) wait_for_other_threads();
  }
}

// A coroutine that advances the clock itself has run all that was ready before.
bool VirtualLoop::run_current(std::size_t most_steps) {
  const std::size_t jumps_before = jumps_;
  while (most_steps > 0 && jumps_ == jumps_before && step()) --most_steps;
  return jumps_ == jumps_before;
}

void VirtualLoop::advance_time_by(Duration length) {
  const Instant target = length.after(now());
  while (now() < target) {
    if (run_current() && !jump_to_next_timer(target)) jump_to(target);
  }
}

void VirtualLoop::advance_until_idle() {
  while (has_foreground_work()) {
    if (step() || pause_before_jump(peek_deadline())) continue;
    if (!jump_to_next_timer(Instant::max())) return;
  }
}

void VirtualLoop::set_timeout(Duration timeout) noexcept {
  timeout_ = timeout;
  overtime_ = nullptr;
  real_deadline_ = timeout.after(real_now());
}

void VirtualLoop::close_and_drain() noexcept {
  end_pauses();
  std::unique_lock lock(mutex_);
  closed_ = true;
  schedule_ = nullptr;
  RunQueue left;
  left.take_all(ready_);
  left.take_all(ready_in_order_);
  lock.unlock();
  TimerQueue::close();
  while (Runnable* runnable = left.pop()) reject(*runnable);
}

bool VirtualLoop::is_closed() noexcept {
  const std::lock_guard lock(mutex_);
  return closed_;
}

bool VirtualLoop::is_overtime_here() const noexcept {
  return needs_calling_thread() && real_now() > real_deadline_;
}

bool VirtualLoop::has_foreground_work() noexcept {
  end_pauses();
  std::unique_lock lock(mutex_);
  if (ready_in_foreground_ > 0) return true;
  lock.unlock();
  return has_foreground_timer();
}

void VirtualLoop::skip_to(Instant time) {
  refuse_overtime();
  if (!pause_before_jump(time)) now_ = std::max(now(), time);
}

// There is one error for each deadline, since a later dump would show what the first has unwound.
void VirtualLoop::refuse_overtime() {
  if (real_now() <= real_deadline_) return;
  if (!overtime_) {
    overtime_ = std::make_exception_ptr(
        TestStuck(describe_stuck("did not finish in " + to_string(timeout_) + " of real time")));
  } else if (std::uncaught_exceptions() > 0 && real_now() <= real_deadline_ + unwinding_time) {
    return;  // A destructor on its way waits for a cleanup, and could only abort.
  }
  std::rethrow_exception(overtime_);
}

// Timers fall due only when the queue is empty, so they all come before what they wake.
bool VirtualLoop::step() {
  refuse_overtime();
  if (schedule_) return step_as_scheduled();
  if (fire_next(now())) return true;
  std::unique_lock lock(mutex_);
  Runnable* const runnable = ready_.pop();
  if (runnable && is_in_foreground(*runnable)) --ready_in_foreground_;
  lock.unlock();
  if (runnable) runnable->run();
  return runnable != nullptr;
}

// The choices are a timer that is due, the first of what keeps its order, and all the rest.
bool VirtualLoop::step_as_scheduled() {
  end_pauses();
  const std::size_t timers = peek_deadline() <= now() ? 1 : 0;
  std::unique_lock lock(mutex_);
  const std::size_t first_of_rest = timers + (ready_in_order_.empty() ? 0 : 1);
  const std::size_t count = first_of_rest + ready_.size();
  lock.unlock();
  if (count == 0) return false;
  if (schedule_->intervene()) return true;
  const std::size_t choice = schedule_->choose(count);
  if (choice < timers) {
    schedule_->note_timer();
    fire_next(now());
    return true;
  }
  lock.lock();
  Runnable& runnable =
      choice < first_of_rest ? *ready_in_order_.pop() : *take_ready(choice - first_of_rest);
  if (count > 1 && schedule_->goes_last(runnable)) {
    ready_.push(runnable);
    return true;
  }
  if (is_in_foreground(runnable)) --ready_in_foreground_;
  lock.unlock();
  schedule_->note_run(runnable);
  const Activation* const outer = std::exchange(beneath_step_, Activation::innermost());
  runnable.run();
  beneath_step_ = outer;
  return true;
}

Runnable* VirtualLoop::take_ready(std::size_t position) noexcept {
  RunQueue others;
  while (others.size() < position) others.push(*ready_.pop());
  Runnable* const taken = ready_.pop();
  others.take_all(ready_);
  ready_.take_all(others);
  return taken;
}

bool VirtualLoop::preempt(const Caller& caller) noexcept {
  if (ThreadLoop::current() != this) return false;
  // Whoever starts a coroutine undispatched may count on its running until it really suspends.
  const Activation* const turn = Activation::innermost();
  if (!schedule_ || !turn || turn->outer() != beneath_step_) return false;
  Pause& pause = pauses_.emplace_back();
  pause.bind(caller);
  return pause.wait(WaitMode::uninterruptible);
}

void VirtualLoop::end_pauses() noexcept {
  while (pauses_ended_ < pauses_.size()) {
    Pause& pause = pauses_[pauses_ended_++];
    if (pause.claim()) pause.commit(Resumption::unchecked);
  }
}

// Returns true if the caller must look for work again, and not yet jump to `time`. The pauses add
// up, so that a descriptor that keeps waking its reader does not put a timer off for ever.
bool VirtualLoop::pause_before_jump(Instant time) {
  if (outside_.empty()) return false;
  if (outside_.forget_ended()) return true;
  if (time == Instant::max() || time <= now()) return false;
  std::unique_lock timers_lock(lock_);
  if (heap_.empty()) return false;
  const std::uint32_t first_timer = heap_.front().timer->creation_order_;
  const std::pair moment(now(), first_timer);
  timers_lock.unlock();
  if (std::exchange(paused_at_, moment) != moment) paused_ = {};

  const Instant began = real_now();
  const bool gives_time = paused_ < Duration(time - now()) && outside_.has_time_left(began);
  if (!gives_time && !outside_.is_any_ending()) return false;
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, outside_poll);
  paused_ += real_now() - began;
  return true;
}

bool VirtualLoop::jump_to_next_timer(Instant before) noexcept {
  const Instant deadline = next_deadline();
  if (deadline >= before) return false;
  jump_to(deadline);
  return true;
}

void VirtualLoop::jump_to(Instant time) noexcept {
  if (time <= now()) return;
  now_ = time;
  ++jumps_;
}

void VirtualLoop::wait_for_other_threads() {
  const auto has_work = [this] {
    return !ready_.empty() || !ready_in_order_.empty() || peek_deadline() != Instant::max();
  };
  for (const Instant idle_since = real_now(); real_now() <= real_deadline_;) {
    // Asked before the queue is looked at: a thread that has left the tree has queued its work.
    const Instant limit = watch_.patience().after(idle_since);
    std::unique_lock lock(mutex_);
    if (changed_.wait_until(lock, std::min(limit, real_now() + idle_poll), has_work)) return;
    lock.unlock();
    if (real_now() >= limit) throw TestStuck(describe_stuck("can never finish"));
  }
}

std::string VirtualLoop::describe_stuck(const std::string& reason) {
  std::string text = "the test " + reason;
  if (watch_.has_only_children_left()) {
    text = "the test's body has ended but its children have not, so " + text +
           ". Work that never ends, such as that of state_in or share_in, belongs in "
           "background_scope()";
  }
  return text + ". At " + to_string(now().time_since_epoch()) + " of virtual time:\n" +
         watch_.list_waiters();
}

void VirtualLoop::on_earlier_deadline() {
  const std::lock_guard lock(mutex_);
  changed_.notify_one();
}

}  // namespace galpi::detail
