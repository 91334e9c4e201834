#include <galpi/flow/ticker.hpp>

#include <galpi/time/clock.hpp>
#include <galpi/time/delay.hpp>

namespace galpi {

Flow<Instant> ticker(Duration period) {
  if (period.is_zero()) throw Misuse("the period given to ticker must be above zero");
  return flow<Instant>([period](FlowCollector<Instant>& out) -> Task<> {
    for (Instant due = co_await current_time();;) {
      due += period;
      co_await delay_until(due);
      const Duration lateness = co_await current_time() - due;
      due += lateness - lateness % period;
      co_await out.emit(due);
    }
  });
}

}  // namespace galpi
