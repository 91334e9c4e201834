#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <galpi/core/detail/activation.hpp>
#include <galpi/job/detail/lane.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// Runs a group's children on its caller's native stack, for as long as each just returns. A member
/// that gives false has left the rest to the resume loop, and the caller must suspend.
class DirectRun {
 public:
  GALPI_ALWAYS_INLINE DirectRun(GroupCall& call, Frame& frame, Lane& lane,
                                std::uint32_t count) noexcept
      : lane_(lane), activation_(*this_thread_state().innermost), count_(count) {
    lane.continue_stack_of(frame.coroutine());
    lane.open(call, count, frame.location());
    activation_.set_running(&lane);
  }

  /// After child `index`, and before the next is claimed, so that no thief starts a later one
  /// first.
  [[nodiscard]] GALPI_ALWAYS_INLINE bool has_budget(std::uint32_t index) noexcept {
    if (!activation_.spend_budget(lane_)) [[likely]] {
      return true;
    }
    lane_.give_way(nullptr);
    return leave(index, Lane::Stage::ended);
  }

  template <class Start, class End>
  [[nodiscard]] GALPI_ALWAYS_INLINE bool run_child(std::uint32_t index, Start start,
                                                   End end) noexcept {
    Lane::Stage stage = Lane::Stage::begun;
    try {
      if (!lane_.run_body(start()) || !lane_.is_reusable()) [[unlikely]] {
        return leave(index, stage);
      }
      stage = Lane::Stage::ended;
      end();
      return true;
    } catch (...) {
      lane_.fail_child(index, count_, stage);
      return false;
    }
  }

  /// After child `index`, which is not the last: sets it to the next, or to the count.
  [[nodiscard]] GALPI_ALWAYS_INLINE bool claim_next(std::uint32_t& index) noexcept {
    const ChildRange unclaimed = lane_.claim();
    if (unclaimed.empty() && unclaimed.end != count_) [[unlikely]] {
      return leave(index, Lane::Stage::ended);
    }
    index = unclaimed.empty() ? count_ : unclaimed.first;
    return true;
  }

  /// The same, for children that claim no others: the next is then `index + 1`.
  [[nodiscard]] GALPI_ALWAYS_INLINE bool claim_after(std::uint32_t index) noexcept {
    if (index + 1 == count_ || !lane_.claim().empty()) [[likely]] {
      return true;
    }
    return leave(index, Lane::Stage::ended);
  }

  /// Every child has run in this lane.
  GALPI_ALWAYS_INLINE void finish() noexcept {
    lane_.scope_.call_.store(nullptr, std::memory_order_relaxed);
    activation_.set_running(lane_.outer_);
  }

 private:
  GALPI_ALWAYS_INLINE bool leave(std::uint32_t index, Lane::Stage stage) noexcept {
    lane_.suspend_caller(index, count_, stage);
    return false;
  }

  Lane& lane_;
  Activation& activation_;
  std::uint32_t count_;
};

GALPI_ALWAYS_INLINE inline Lane* GroupCall::begin(Frame& frame) {
  if (std::exchange(is_spent_, true)) [[unlikely]] {
    throw_awaited_twice();
  }
  Coroutine& caller = frame.coroutine();
  if (!caller.is_lane() || !caller.can_call_directly()) [[unlikely]] {
    return nullptr;
  }
  Lane* const inner = static_cast<Lane&>(caller).inner_;
  return inner && inner->is_reusable() ? inner : nullptr;
}

template <class Self>
GALPI_ALWAYS_INLINE inline bool GroupCall::run(Self& self, Caller caller, std::uint32_t count) {
  Frame& frame = frame_of(caller);
  Lane* const lane = self.GroupCall::begin(frame);
  if (!lane || count == 0) [[unlikely]] {
    return self.run_in_loop(frame, count);
  }
  DirectRun direct(self, frame, *lane, count);
  for (std::uint32_t index = 0; index < count;) {
    const auto start = [&]() -> Frame& { return self.start_child(*lane, index); };
    const auto end = [&] { self.end_child(index, true); };
    if (!direct.run_child(index, start, end) || !direct.has_budget(index)) return true;
    if (index + 1 == count) break;
    if (!direct.claim_next(index)) return true;
  }
  direct.finish();
  return false;
}

template <class Self, std::size_t... Index>
GALPI_ALWAYS_INLINE inline bool GroupCall::run(Self& self, Caller caller,
                                               std::index_sequence<Index...> /*indexes*/) {
  constexpr std::uint32_t count = sizeof...(Index);
  Frame& frame = frame_of(caller);
  Lane* const lane = self.GroupCall::begin(frame);
  if (!lane || count == 0) [[unlikely]] {
    return self.run_in_loop(frame, count);
  }
  DirectRun direct(self, frame, *lane, count);
  const bool has_run_all =
      ((direct.run_child(
            Index, [&]() -> Frame& { return self.template child<Index>().start(*lane); },
            [&] { self.template child<Index>().end(true); }) &&
        direct.claim_after(Index)) &&
       ...) &&
      direct.has_budget(count - 1);
  if (has_run_all) direct.finish();
  return !has_run_all;
}

}  // namespace galpi::detail
