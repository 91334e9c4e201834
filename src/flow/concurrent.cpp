// The parts of concurrent operators that do not depend on the element's type.

#include <galpi/flow/channel_flow.hpp>
#include <galpi/flow/merge.hpp>
#include <galpi/flow/timing.hpp>
#include <galpi/select/job_clauses.hpp>
#include <galpi/time/delay.hpp>

namespace galpi::detail {

Buffering Buffering::fused_with(const Buffering& later) const {
  Buffering fused{.context = later.context + context, .capacity = capacity, .overflow = overflow};
  if (!later.capacity) return fused;
  if (later.overflow != BufferOverflow::suspend) {
    fused.capacity = later.capacity;
    fused.overflow = later.overflow;
  } else {
    const std::size_t before = capacity.value_or(0);
    fused.capacity = *later.capacity > unlimited - before ? unlimited : before + *later.capacity;
  }
  return fused;
}

void throw_callback_flow_left_open() {
  throw Misuse(
      "the body of a callback_flow returned while its channel was open, so its callback would be "
      "left registered. End the body with co_await await_close(producer, cleanup)");
}

Task<> run_holding(Permit /*permit*/, Task<> work) { co_await work; }

Task<> repeat_during(Job job, Duration period, Callback<Task<>()> act) {
  const Channel<bool> ticks = Channel<bool>::conflated();
  const auto tick = [ticks, period]() -> Task<> {
    for (;;) {
      co_await delay(period);
      co_await ticks.send(true);
    }
  };
  const auto ended = [] { return false; };
  const auto due = [](bool /*tick*/) { return true; };
  co_await coroutine_scope([&](Scope& scope) -> Task<> {
    const Job ticker = scope.launch(tick);
    for (;;) {
      const bool is_due = co_await select(on_join(job, ended), on_receive(ticks, due));
      if (!is_due) break;
      co_await act();
    }
    ticker.cancel();
  });
}

}  // namespace galpi::detail
