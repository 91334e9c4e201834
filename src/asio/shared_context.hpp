#pragma once

#include <functional>

#include <boost/asio/any_io_executor.hpp>

namespace galpi::detail {

/// Calls `start` with the executor of a context that a thread of io() runs for as long as it has
/// work. `start` must begin its operations at once. If no thread starts, their handlers are
/// destroyed uncalled.
void start_on_shared_context(const std::function<void(const boost::asio::any_io_executor&)>& start);

}  // namespace galpi::detail
