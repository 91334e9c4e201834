#pragma once

#include <atomic>
#include <cstdint>

#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

// Settles the races of a coroutine's wait: between the sources that could end it, cancellation,
// and the coroutine itself, which parks only after its native stack has returned to the resume
// loop.
//
//   epoch        flips when a wait is claimed. A waiter remembers the epoch that it began in, so
//                one claim wins. A bit is enough, since every source forgets a waiter before its
//                coroutine goes on.
//   parked       the coroutine has left its thread, and nobody has claimed it.
//   cancellable  it is parked in a wait that interrupt() may end.
//   interrupted  its job is cancelled. Never cleared.
//   handoff      flipped by both park() and the commit of a claim that came before it.
//   pinned       it is parked, and a dump is reading it. Every other change waits for unpin().
//
//   call         finds                       the caller then
//   claim()      parked                      owns the coroutine: delivers, and dispatches it
//   claim()      not yet parked              delivers, and calls hand_off()
//   claim()      another epoch               has lost, and passes the waiter over
//   park()       unclaimed                   leaves, and never touches the coroutine again
//   park()       unclaimed and interrupted   has claimed the wait, and cancels it
//   park()       claimed                     calls hand_off()
//   hand_off()   that it is first            leaves
//   hand_off()   that it is second           runs the coroutine on, or dispatches it
//   interrupt()  cancellable                 has claimed the wait and owns the coroutine
//
// Ordering: park() and hand_off() publish the frames and the delivered value to whoever takes the
// coroutine next, so every change both releases and acquires.
class GALPI_API WaitState {
 public:
  enum class Claim : std::uint8_t { lost, running, parked };
  enum class Park : std::uint8_t { parked, claimed, interrupted };

  [[nodiscard]] bool epoch() const noexcept {
    return (bits_.load(std::memory_order_relaxed) & epoch_bit) != 0;
  }

  [[nodiscard]] Claim claim(bool wait_epoch) noexcept {
    Bits seen = expected();
    do {
      if (!is_in(seen, wait_epoch)) return Claim::lost;
    } while (!change(seen, claimed(seen)));
    return (seen & parked_bit) != 0 ? Claim::parked : Claim::running;
  }

  [[nodiscard]] Park park(bool wait_epoch, bool cancellable) noexcept {
    Bits seen = expected();
    while (is_in(seen, wait_epoch)) {
      if (cancellable && (seen & interrupted_bit) != 0) {
        if (change(seen, claimed(seen))) return Park::interrupted;
      } else if (change(seen, seen | parked_bit | (cancellable ? cancellable_bit : 0U))) {
        return Park::parked;
      }
    }
    return Park::claimed;
  }

  /// Returns true for the second of the two callers.
  [[nodiscard]] bool hand_off() noexcept {
    return (bits_.fetch_xor(handoff_bit, std::memory_order_acq_rel) & handoff_bit) != 0;
  }

  /// Returns true if it has claimed a parked wait.
  [[nodiscard]] bool interrupt() noexcept {
    Bits seen = expected();
    while (
        !change(seen, ((seen & cancellable_bit) != 0 ? claimed(seen) : seen) | interrupted_bit)) {
    }
    return (seen & cancellable_bit) != 0;
  }

  /// As of a moment ago.
  [[nodiscard]] bool is_parked() const noexcept { return (expected() & parked_bit) != 0; }

  /// Returns true if the coroutine is parked. It then stays as it is until unpin().
  [[nodiscard]] bool pin() noexcept {
    Bits seen = expected();
    while ((seen & parked_bit) != 0) {
      if (change(seen, seen | pinned_bit)) return true;
    }
    return false;
  }
  void unpin() noexcept { bits_.fetch_xor(pinned_bit, std::memory_order_release); }

 private:
  using Bits = std::uint8_t;
  static constexpr unsigned epoch_bit = 1, parked_bit = 2, cancellable_bit = 4, interrupted_bit = 8,
                            handoff_bit = 16, pinned_bit = 32;

  static bool is_in(Bits bits, bool epoch) noexcept { return ((bits & epoch_bit) != 0) == epoch; }
  static unsigned claimed(Bits bits) noexcept {
    return (bits ^ epoch_bit) & ~(parked_bit | cancellable_bit);
  }
  // No change expects a pin, so one that meets it fails, and the others pay no branch for it.
  [[nodiscard]] Bits expected() const noexcept {
    return static_cast<Bits>(bits_.load(std::memory_order_relaxed) & ~pinned_bit);
  }
  bool change(Bits& seen, unsigned wanted) noexcept {
    if (bits_.compare_exchange_weak(seen, static_cast<Bits>(wanted), std::memory_order_acq_rel,
                                    std::memory_order_relaxed)) [[likely]] {
      return true;
    }
    seen = wait_until_unpinned();
    return false;
  }
  [[nodiscard]] GALPI_COLD Bits wait_until_unpinned() const noexcept;

  std::atomic<Bits> bits_{0};
};

}  // namespace galpi::detail
