#include "descriptor_wait.hpp"

#include <chrono>
#include <string>
#include <system_error>

#include <boost/system/system_error.hpp>

#include <galpi/asio/wait_descriptor.hpp>
#include <galpi/core/waiter.hpp>

#include "callers_loop.hpp"
#include "context_client.hpp"
#include "descriptor_watch.hpp"
#include "shared_context.hpp"

namespace galpi {
namespace detail {
namespace {

/// Gives true if the descriptor is ready now. Otherwise waits until it may be, and gives false.
class ReadinessCheck final : private Waiter {
 public:
  ReadinessCheck(const WatchRequest& request, const std::string* purpose) noexcept
      : request_(request), purpose_(purpose) {}

  bool suspend(Caller caller) {
    if (caller.check()) return true;
    if (is_ready(request_.fd, request_.direction)) return caller.carry_on(*this);

    bind(caller);
    try {
      join_watch(caller.executor());
    } catch (const boost::system::system_error& error) {
      throw_cannot_wait(error.code().value());
    } catch (const std::system_error& error) {
      throw_cannot_wait(error.code().value());
    }
    depend_on(*place_.watch);
    return wait();
  }

  [[nodiscard]] bool resume() const {
    if (!place_.watch) return true;
    const auto& outcome = place_.watch->outcome();
    if (outcome && *outcome) throw_cannot_wait(outcome->value());
    if (!outcome && is_on_shared_context_) {
      throw std::system_error(std::make_error_code(std::errc::resource_unavailable_try_again),
                              "no thread could be started to wait for " + describe());
    }
    return false;
  }

 private:
  void join_watch(Executor& callers) {
    TimerQueue& clock = callers.timers();
    const auto join = [&](const boost::asio::any_io_executor& executor) {
      place_ = DescriptorWatch::join(executor, request_, *this, clock);
    };
    const auto loop = CallersLoop::find(callers);
    if (const auto own = loop ? loop->asio_executor() : boost::asio::any_io_executor()) {
      join(innermost_executor(own));
    } else {
      is_on_shared_context_ = true;
      start_on_shared_context(join);
    }
  }

  [[noreturn]] void throw_cannot_wait(int error) const {
    throw std::system_error(error, std::generic_category(),
                            "cannot wait for " + describe() + explain_shortage(error));
  }

  void on_cancel() noexcept override {
    place_.watch->leave(place_.ticket);
    commit(Resumption::cancelled);
  }

  [[nodiscard]] std::string describe() const override {
    if (purpose_) return *purpose_;
    return "descriptor " + std::to_string(request_.fd) +
           (request_.direction == IoDirection::read ? " to be readable" : " to be writable");
  }

  [[nodiscard]] bool is_external() const noexcept override { return true; }

  WatchRequest request_;
  const std::string* purpose_;
  bool is_on_shared_context_ = false;
  DescriptorWatch::Place place_;
};

// It looks again on the caller's own turn, since another reader may have taken the data.
Task<> wait_for_users_descriptor(int fd, IoDirection direction) {
  const WatchRequest request{
      .fd = fd, .direction = direction, .is_own = false, .began = std::chrono::steady_clock::now()};
  for (bool ready = false; !ready;) ready = co_await ReadinessCheck(request, nullptr);
}

}  // namespace

Task<> wait_for_own_descriptor(int fd, IoDirection direction, const std::string& purpose,
                               Instant began) {
  const WatchRequest request{.fd = fd, .direction = direction, .is_own = true, .began = began};
  for (bool ready = false; !ready;) ready = co_await ReadinessCheck(request, &purpose);
}

}  // namespace detail

Task<> wait_readable(int fd) {
  return detail::wait_for_users_descriptor(fd, detail::IoDirection::read);
}

Task<> wait_writable(int fd) {
  return detail::wait_for_users_descriptor(fd, detail::IoDirection::write);
}

}  // namespace galpi
