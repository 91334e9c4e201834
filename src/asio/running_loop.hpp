#pragma once

#include <boost/asio/any_io_executor.hpp>

#include <galpi/core/executor.hpp>

namespace galpi::detail {

/// The Asio executor behind `executor`, if that is an asio_dispatcher() which is giving a coroutine
/// its turn on this thread. Otherwise an empty one.
[[nodiscard]] boost::asio::any_io_executor running_asio_executor(const Executor& executor) noexcept;

}  // namespace galpi::detail
