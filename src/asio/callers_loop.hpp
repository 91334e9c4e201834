#pragma once

#include <memory>

#include <boost/asio/any_io_executor.hpp>

#include <galpi/core/executor.hpp>

namespace galpi::detail {

/// An asio_dispatcher(), which may outlive its context.
class CallersLoop {
 public:
  /// While it lives, find() takes no lock for that loop on this thread.
  class Turn {
   public:
    explicit Turn(const CallersLoop& loop) noexcept;
    Turn(const Turn&) = delete;
    ~Turn();

   private:
    const CallersLoop* outer_;
  };

  CallersLoop(const CallersLoop&) = delete;

  /// `executor`, if that is an asio_dispatcher(). Otherwise null. It needs no RTTI.
  [[nodiscard]] static std::shared_ptr<const CallersLoop> find(const Executor& executor) noexcept;

  /// Empty once the context is going.
  [[nodiscard]] virtual boost::asio::any_io_executor asio_executor() const noexcept = 0;

 protected:
  explicit CallersLoop(const Executor* self);
  ~CallersLoop();

 private:
  [[nodiscard]] virtual std::shared_ptr<const CallersLoop> share_loop() const noexcept = 0;

  const Executor* self_;
};

}  // namespace galpi::detail
