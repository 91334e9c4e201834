#pragma once

#include <cstddef>
#include <optional>

#include <galpi/channel/buffer_overflow.hpp>
#include <galpi/flow/detail/stage.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// What a run of buffer, conflate and flow_on asks for: where the upstream runs, and what lies
/// between it and the collector.
struct GALPI_API Buffering {
  /// These settings with `later` applied downstream, for one channel in place of two.
  [[nodiscard]] Buffering fused_with(const Buffering& later) const;

  /// Whether a flow of that kind already behaves as these settings would make it.
  [[nodiscard]] bool changes_nothing_for(FlowKind kind) const noexcept;

  [[nodiscard]] std::size_t channel_capacity() const noexcept;

  /// The extra capacity of a shared flow that takes the channel's place.
  [[nodiscard]] std::size_t capacity_beyond(std::size_t replay) const noexcept;

  Context context = {};
  /// Empty while nothing has asked for a channel. It may be default_flow_buffer.
  std::optional<std::size_t> capacity = std::nullopt;
  BufferOverflow overflow = BufferOverflow::suspend;
};

}  // namespace galpi::detail
