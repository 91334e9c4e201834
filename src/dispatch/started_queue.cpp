#include "started_queue.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include <galpi/platform/compiler.hpp>

namespace galpi::detail {
namespace {

constexpr std::uint32_t least_family_capacity = 16;
constexpr std::uint32_t most_unused_families = 32;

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

bool StartedQueue::Family::grow() noexcept {
  const std::uint32_t larger = std::max(least_family_capacity, 2 * capacity);
  std::unique_ptr<Runnable*[]> copy(new (std::nothrow) Runnable*[larger]);
  if (!copy || larger <= capacity) return false;
  for (std::uint32_t index = begin; index != end; ++index) copy[index & (larger - 1)] = at(index);
  ring = std::move(copy);
  capacity = larger;
  return true;
}

GALPI_NOINLINE bool StartedQueue::make_room() noexcept {
  if (target_) return target_->grow();
  std::unique_ptr<Family> family(unused_.pop_front());
  if (family) {
    --unused_count_;
  } else {
    family.reset(new (std::nothrow) Family);
    if (!family || !family->grow()) return false;
  }
  target_ = family.release();
  if (!keeps_current_) current_ = target_;
  families_.push_back(*target_);
  ++family_count_;
  return true;
}

GALPI_NOINLINE void StartedQueue::close(Family& family) noexcept {
  if (target_ == &family) target_ = nullptr;
  if (current_ == &family) current_ = nullptr;
  families_.remove(family);
  --family_count_;
  if (unused_count_ == most_unused_families) {
    delete &family;
    return;
  }
  family.credit = 1;
  family.brake = {};
  unused_.push_front(family);
  ++unused_count_;
}

void StartedQueue::end_slice(std::int32_t length) noexcept {
  is_slice_over_ = true;
  keeps_current_ = false;
  if (target_) target_->credit = std::max(target_->credit - (length - 1), -length);
  // A family that has closed cannot pay for a long turn, so the others are allowed as much.
  quantum_ = target_ ? (quantum_ + 1) / 2 : length;
}

// Deficit round robin. Half of a round is shared equally, and half by how many wait behind each
// family's first. Without the second, siblings that each go on to open a family would start further
// and further apart.
StartedQueue::Family& StartedQueue::next_in_turn() noexcept {
  while (families_.front()->credit <= 0) {
    Family& family = *families_.front();
    const std::uint32_t all_waiting = std::max(size() - family_count_, 1U);
    const std::uint64_t by_size =
        std::uint64_t{family_count_ - 1} * (family.size() - 1) / all_waiting;
    family.credit += static_cast<std::int32_t>(1 + by_size) * quantum_;
    families_.rotate();
  }
  --families_.front()->credit;
  return *families_.front();
}

GALPI_NOINLINE Runnable* StartedQueue::begin_slice() noexcept {
  is_slice_over_ = false;
  keeps_current_ = true;
  if (brake_.allows(family_count_)) {
    current_ = &next_in_turn();
  } else if (!current_) {
    current_ = families_.back();
  }
  Family& family = *(target_ = current_);
  return family.brake.allows(family.size()) ? take_oldest(family) : take_newest(family);
}

void StartedQueue::steal(RunQueue& loot, std::size_t most) noexcept {
  Family* const family = families_.front();
  if (!family) return;
  const std::size_t half = (std::size_t{family->size()} + 1) / 2;
  for (std::size_t count = std::min(half, most); count > 0; --count)
    loot.push(*take_oldest(*family));
}

void StartedQueue::shrink(std::uint32_t capacity) noexcept {
  for (std::uint32_t left = unused_count_; left > 0; --left) {
    std::unique_ptr<Family> family(unused_.pop_front());
    if (family->capacity <= capacity) {
      unused_.push_back(*family.release());
    } else {
      --unused_count_;
    }
  }
}

}  // namespace galpi::detail
