#include <galpi/flow/detail/buffering.hpp>

#include <algorithm>

namespace galpi::detail {
namespace {

bool is_stated(const std::optional<std::size_t>& capacity) {
  return capacity.has_value() && capacity != default_flow_buffer;
}

std::size_t sum_of(std::size_t left, std::size_t right) {
  return left >= default_flow_buffer - std::min(right, default_flow_buffer) ? unlimited
                                                                            : left + right;
}

}  // namespace

Buffering Buffering::fused_with(const Buffering& later) const {
  Buffering fused{.context = later.context + context, .capacity = capacity, .overflow = overflow};
  if (!later.capacity) return fused;
  if (later.overflow != BufferOverflow::suspend) {
    fused.capacity = later.capacity;
    fused.overflow = later.overflow;
  } else if (!is_stated(capacity)) {
    fused.capacity = later.capacity;
  } else if (is_stated(later.capacity)) {
    fused.capacity = sum_of(capacity.value_or(0), *later.capacity);
  }
  return fused;
}

bool Buffering::changes_nothing_for(FlowKind kind) const noexcept {
  if (!capacity && context.empty()) return true;
  if (kind != FlowKind::shared && kind != FlowKind::state) return false;
  if (overflow == BufferOverflow::suspend) return capacity.value_or(0) == 0;
  return kind == FlowKind::state && overflow == BufferOverflow::drop_oldest &&
         channel_capacity() <= 1;
}

std::size_t Buffering::channel_capacity() const noexcept {
  if (is_stated(capacity)) return capacity.value_or(0);
  return overflow == BufferOverflow::suspend ? usual_flow_buffer : 1;
}

std::size_t Buffering::capacity_beyond(std::size_t replay) const noexcept {
  const std::size_t stated = is_stated(capacity) ? capacity.value_or(0) : 0;
  if (stated > 0) return stated;
  if (overflow != BufferOverflow::suspend) return replay == 0 ? 1 : 0;
  return is_stated(capacity) ? 0 : std::max(replay, usual_flow_buffer) - replay;
}

}  // namespace galpi::detail
