#include "started_queue.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include <galpi/platform/compiler.hpp>

namespace galpi::detail {
namespace {

constexpr std::uint32_t least_lane_capacity = 16;
constexpr std::uint32_t most_unused_lanes = 32;

// At this size, each step of growth costs one slice of waiting.
constexpr std::uint32_t brake_scale = 128;
constexpr std::uint32_t most_slices_braked = 1024;

}  // namespace

bool StartedQueue::Brake::allows(std::uint32_t size) noexcept {
  const std::uint64_t growth = size - std::min(size, size_then_);
  ++slices_since_;
  if (slices_since_ < most_slices_braked && slices_since_ < growth * size / brake_scale) {
    return false;
  }
  size_then_ = size;
  slices_since_ = 0;
  return true;
}

bool StartedQueue::Lane::grow() noexcept {
  const std::uint32_t larger = std::max(least_lane_capacity, 2 * capacity);
  std::unique_ptr<Runnable*[]> copy(new (std::nothrow) Runnable*[larger]);
  if (!copy || larger <= capacity) return false;
  for (std::uint32_t index = begin; index != end; ++index) copy[index & (larger - 1)] = at(index);
  ring = std::move(copy);
  capacity = larger;
  return true;
}

GALPI_NOINLINE bool StartedQueue::make_room() noexcept {
  if (target_) return target_->grow();
  std::unique_ptr<Lane> lane(unused_.pop_front());
  if (lane) {
    --unused_count_;
  } else {
    lane.reset(new (std::nothrow) Lane);
    if (!lane || !lane->grow()) return false;
  }
  target_ = lane.release();
  if (!keeps_current_) current_ = target_;
  lanes_.push_back(*target_);
  ++lane_count_;
  return true;
}

GALPI_NOINLINE void StartedQueue::close(Lane& lane) noexcept {
  if (target_ == &lane) target_ = nullptr;
  if (current_ == &lane) current_ = nullptr;
  lanes_.remove(lane);
  --lane_count_;
  if (unused_count_ == most_unused_lanes) {
    delete &lane;
    return;
  }
  lane.credit = 1;
  lane.brake = {};
  unused_.push_front(lane);
  ++unused_count_;
}

void StartedQueue::end_slice(std::int32_t length) noexcept {
  is_slice_over_ = true;
  keeps_current_ = false;
  if (target_) target_->credit = std::max(target_->credit - (length - 1), -length);
  // A lane that has closed cannot pay for a long turn, so the others are allowed as much.
  quantum_ = target_ ? (quantum_ + 1) / 2 : length;
}

// Deficit round robin. Half of a round is shared equally, and half by how many wait behind each
// lane's first. Without the second, siblings that each go on to open a lane would start further and
// further apart.
StartedQueue::Lane& StartedQueue::next_in_turn() noexcept {
  while (lanes_.front()->credit <= 0) {
    Lane& lane = *lanes_.front();
    const std::uint32_t all_waiting = std::max(size() - lane_count_, 1U);
    const std::uint64_t by_size = std::uint64_t{lane_count_ - 1} * (lane.size() - 1) / all_waiting;
    lane.credit += static_cast<std::int32_t>(1 + by_size) * quantum_;
    lanes_.rotate();
  }
  --lanes_.front()->credit;
  return *lanes_.front();
}

GALPI_NOINLINE Runnable* StartedQueue::begin_slice() noexcept {
  is_slice_over_ = false;
  keeps_current_ = true;
  if (brake_.allows(lane_count_)) {
    current_ = &next_in_turn();
  } else if (!current_) {
    current_ = lanes_.back();
  }
  Lane& lane = *(target_ = current_);
  return lane.brake.allows(lane.size()) ? take_oldest(lane) : take_newest(lane);
}

void StartedQueue::steal(RunQueue& loot, std::size_t most) noexcept {
  Lane* const lane = lanes_.front();
  if (!lane) return;
  const std::size_t half = (std::size_t{lane->size()} + 1) / 2;
  for (std::size_t count = std::min(half, most); count > 0; --count) loot.push(*take_oldest(*lane));
}

void StartedQueue::shrink(std::uint32_t capacity) noexcept {
  for (std::uint32_t left = unused_count_; left > 0; --left) {
    std::unique_ptr<Lane> lane(unused_.pop_front());
    if (lane->capacity <= capacity) {
      unused_.push_back(*lane.release());
    } else {
      --unused_count_;
    }
  }
}

}  // namespace galpi::detail
