// When a turn is over.
//
// A *tick* is a look which finds that the clock has moved on. A turn may end only after two, so a
// thread that the system has set aside once, for however long, keeps its turn and Kotlin's order.
// The stride grows between ticks and starts again at each, so slow operations are all looked at.
//
// Slow operations that follow quick ones meet a long stride. Two things limit the harm. Strides
// stay short while the executor has a timer pending, since an event loop fires that only between
// turns. And ensure_active(), or any operation of a cancelled coroutine, reads the clock each time,
// and *looks early* if it has moved.

#include <galpi/core/detail/turn_budget.hpp>

#include <algorithm>
#include <chrono>
#include <utility>

#include <galpi/core/detail/activation.hpp>
#include <galpi/core/operation.hpp>
#include <galpi/core/thread_loop.hpp>
#include <galpi/core/timers.hpp>
#include <galpi/core/waiter.hpp>

#include "chain_budget.hpp"
#include "platform/coarse_clock.hpp"

namespace galpi {

bool Executor::caller_has_budget() noexcept {
  detail::Activation* const turn = detail::this_thread_state().innermost;
  return turn && !turn->budget().is_used_up();
}

namespace detail {
namespace {

constexpr std::int64_t tick_ms = 2;
constexpr std::uint32_t ticks_of_slice = 2;
constexpr std::uint32_t growth = 4;
constexpr std::uint32_t many_operations = 128;
constexpr std::int64_t longest_turn_ms = 100;
constexpr std::int64_t longest_cancelled_virtual_turn_ms = 1000;

// A loop may have operations at which it cannot unwind, so its turns must not always end at the
// same one. Hence a prime here, and a coin at each tick.
constexpr std::uint32_t longest_stride = 61;
constexpr std::uint32_t longest_stride_with_timer = 7;

// A fused flow passes an element in less time than a look takes.
constexpr std::uint32_t longest_batch = 1024;
constexpr std::uint32_t longest_batch_with_timer = 16;

constinit thread_local ChainBudget* innermost_chain = nullptr;

std::int64_t coarse_ms() noexcept {
  return coarse_now().time_since_epoch() / std::chrono::milliseconds(1);
}

std::uint32_t toss_coin() noexcept {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return static_cast<std::uint32_t>(now / std::chrono::microseconds(1)) % 2;
}

// A busy loop goes by the coarse clock, so giving way any sooner would not fire the timer.
bool has_overdue_timer(const TimerQueue& timers) noexcept {
  const auto lag = std::chrono::steady_clock::now() - coarse_now();
  return timers.peek_deadline() <= timers.now() - lag;
}

// An unconfined coroutine has a real clock even in a test.
bool is_in_virtual_time(Executor& executor) {
  ThreadLoop* const loop = executor.is_unconfined() ? ThreadLoop::current() : nullptr;
  return (loop ? loop->dispatcher().executor() : executor).timers().is_virtual();
}

}  // namespace

bool TurnBudget::look(Coroutine& running, bool is_borrowed) noexcept {
  const std::int64_t now_ms = coarse_ms();
  if (stride_ == 0) {
    first_look_ms_ = last_tick_ms_ = now_ms;
    operations_ = first_look;
    ticks_ = 0;
    // Early looks end every turn of a loop at the same operation, at which it may be unable to
    // unwind. So a loop that has outlived its cancellation by a turn gets none.
    may_look_early_ = !running.is_cancelling() && !running.is_cleanup();
    until_look_ = stride_ = longest_batch_ = 1;
    return false;
  }
  operations_ = std::min(operations_ + stride_, many_operations);
  if (now_ms - last_tick_ms_ < tick_ms) {
    lengthen_stride(running);
    return false;
  }
  last_tick_ms_ = now_ms;
  ticks_ = std::min(ticks_ + 1, ticks_of_slice);
  until_look_ = stride_ = longest_batch_ = 1 + toss_coin();
  if (!is_over(running, is_borrowed)) return false;
  running.on_giving_way();
  return true;
}

void TurnBudget::lengthen_stride(Coroutine& running) noexcept {
  if (stride_ < longest_stride_with_timer) {
    has_timer_ = running.executor().timers().peek_deadline() != Instant::max();
  }
  until_look_ = stride_ =
      std::min(growth * stride_, has_timer_ ? longest_stride_with_timer : longest_stride);
  longest_batch_ =
      std::min(growth * longest_batch_, has_timer_ ? longest_batch_with_timer : longest_batch);
}

bool TurnBudget::needs_early_look() noexcept {
  if (stride_ == 0) return true;
  if (!may_look_early_ || coarse_ms() - last_tick_ms_ < tick_ms) return false;
  stride_ -= until_look_;
  return true;
}

bool TurnBudget::is_used_up() const noexcept { return stride_ != 0 && ticks_ >= ticks_of_slice; }

void TurnBudget::on_timer_started() noexcept {
  has_timer_ = true;
  if (stride_ <= longest_stride_with_timer) return;
  operations_ += stride_ - until_look_;
  until_look_ = stride_ = longest_stride_with_timer;
  longest_batch_ = longest_batch_with_timer;
}

bool TurnBudget::is_over(Coroutine& running, bool is_borrowed) const noexcept {
  if (ticks_ < ticks_of_slice) return false;
  const std::int64_t length_ms = last_tick_ms_ - first_look_ms_;
  if (is_in_virtual_time(running.executor())) {
    return running.is_cancelling() && length_ms >= longest_cancelled_virtual_turn_ms;
  }
  if (operations_ >= many_operations || length_ms >= longest_turn_ms) return true;
  if (is_borrowed) return false;
  return running.is_cancelling() || has_overdue_timer(running.executor().timers());
}

std::uint32_t TurnBudget::batch() const noexcept {
  return until_look_ == stride_ ? longest_batch_ : until_look_;
}

ChainBudget::ChainBudget() noexcept : outer_(std::exchange(innermost_chain, this)) {}

ChainBudget::~ChainBudget() { innermost_chain = outer_; }

// A test keeps its order unless the chain looks endless, which its loop must get to report.
bool ChainBudget::spend(bool is_in_virtual_time) noexcept {
  using std::chrono::milliseconds;
  ChainBudget* const chain = innermost_chain;
  if (!chain) return false;  // Another copy of galpi is emptying the queue.
  const Instant now = coarse_now();
  if (chain->turns_++ == 0) chain->began_ = chain->last_tick_ = now;
  if (now - chain->last_tick_ >= milliseconds(tick_ms)) {
    chain->last_tick_ = now;
    ++chain->ticks_;
  }
  if (chain->ticks_ < ticks_of_slice) return false;
  const auto length = now - chain->began_;
  if (is_in_virtual_time) return length >= milliseconds(longest_cancelled_virtual_turn_ms);
  return chain->turns_ >= many_operations || length >= milliseconds(longest_turn_ms);
}

// This and the next are never inlined: a fiber that changes threads would keep the old one's state.
GALPI_NOINLINE bool spend_budget(Coroutine& running) noexcept {
  Activation& turn = *this_thread_state().innermost;
  TurnBudget& budget = turn.budget();
  if (!budget.count(1) && !budget.needs_early_look()) return false;
  return turn.spend_budget(running, UINT32_MAX);  // So many that it looks.
}

}  // namespace detail

GALPI_NOINLINE BudgetBatch::Spent BudgetBatch::spend(Caller caller, std::uint32_t size) noexcept {
  detail::Activation& turn = *detail::this_thread_state().innermost;
  const bool is_over = turn.spend_budget(frame_of(caller).coroutine(), size);
  return {.next_size = turn.budget().batch(), .is_over = is_over};
}

bool Caller::yield(Waiter& holder) const noexcept {
  holder.mode_ = WaitMode::cancellable;
  holder.resumption_ = Resumption::checked;
  coroutine().give_way(&holder);
  return true;
}

}  // namespace galpi
