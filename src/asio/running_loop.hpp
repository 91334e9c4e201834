#pragma once

#include <memory>

#include <boost/asio/any_io_executor.hpp>

#include <galpi/core/executor.hpp>

namespace galpi::detail {

/// An asio_dispatcher(), which may outlive its context.
class CallersLoop {
 public:
  /// Empty once the context is going.
  [[nodiscard]] virtual boost::asio::any_io_executor asio_executor() const noexcept = 0;

 protected:
  ~CallersLoop() = default;
};

/// `executor`, if that is an asio_dispatcher() which is giving a coroutine its turn on this thread.
/// Otherwise null.
[[nodiscard]] std::shared_ptr<const CallersLoop> running_loop(const Executor& executor) noexcept;

}  // namespace galpi::detail
