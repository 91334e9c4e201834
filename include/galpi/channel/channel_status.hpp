#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <stdexcept>

#include <galpi/platform/compiler.hpp>

namespace galpi {

/// The error of sending to a channel that was closed without one, or of receiving once it is
/// drained.
class GALPI_EXCEPTION ChannelClosed : public std::runtime_error {
 public:
  ChannelClosed() : std::runtime_error("the channel is closed") {}
};

/// What came of a channel operation that does not wait.
enum class ChannelStatus : std::uint8_t { ok, would_wait, closed };

/// What try_receive() and receive_catching() give: the element, if there was one, and the reason if
/// not.
template <class T>
struct ChannelResult : std::optional<T> {
  ChannelStatus status = ChannelStatus::would_wait;
  /// If it is closed: the error given to close(), Abandoned after cancel(), or else null.
  std::exception_ptr error = nullptr;
};

}  // namespace galpi
