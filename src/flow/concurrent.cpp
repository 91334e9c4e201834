// The parts of concurrent operators that do not depend on the element's type.

#include <galpi/flow/channel_flow.hpp>
#include <galpi/flow/timing.hpp>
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

Task<> tick_every(Duration period, Channel<std::monostate> ticks) {
  for (;;) {
    co_await delay(period);
    static_cast<void>(ticks.try_send(std::monostate()));
  }
}

}  // namespace galpi::detail
