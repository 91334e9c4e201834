// flows::sample on a clock whose timers are late, as a real one's are.

#include <memory>

#include <galpi/dispatch/detail/loop_clock.hpp>

#include "helpers.hpp"

namespace galpi::flow_tests {
namespace {

class LateClock final : public detail::LoopClock {
 public:
  [[nodiscard]] Instant now() const noexcept override { return time_; }
  void sleep_until(Instant deadline) override { time_ = deadline + 3ms; }

 private:
  Instant time_;
};

TEST(Sample, KeepsItsPhaseWhenEveryTimerIsLate) {
  const EventLoop loop;
  const auto clock = std::make_shared<LateClock>();
  detail::LoopClock::install(loop, clock);
  const MutableStateFlow<int> state(0);
  const auto note_time = [&](int value) {
    state.set(value + 1);
    return static_cast<int>(clock->now().time_since_epoch() / 1ms);
  };
  EXPECT_THAT(run_blocking(state | flows::sample(100ms) | flows::map(note_time) | flows::take(4) |
                           flows::to_vector()),
              ElementsAre(103, 203, 303, 403));
}

}  // namespace
}  // namespace galpi::flow_tests
