// Each wait gives Asio a duplicate of the descriptor. A reactor takes a number only once, and would
// otherwise refuse a second waiter, or keep an entry for a number that has been closed and reused.

#include "descriptor_wait.hpp"

#include <mutex>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include <boost/asio/ip/tcp.hpp>

#include <galpi/asio/wait_descriptor.hpp>
#include <galpi/core/blocked_thread.hpp>
#include <galpi/core/waiter.hpp>
#include <galpi/support/ref.hpp>

#include "callers_loop.hpp"
#include "context_client.hpp"
#include "nested_poll.hpp"
#include "shared_context.hpp"

namespace galpi {
namespace detail {
namespace {

namespace asio = boost::asio;

/// Any descriptor, of which only the readiness is asked. Boost 1.81 makes a file non-blocking for
/// that, and only a socket can be told that it need not.
class WatchedFile : public asio::ip::tcp::socket {
 public:
  WatchedFile(const asio::any_io_executor& executor, UniqueDescriptor fd)
      : asio::ip::tcp::socket(executor) {
    boost::system::error_code error;
    if (assign(asio::ip::tcp::v4(), static_cast<native_handle_type>(fd.get()), error)) {
      throw std::system_error(error.value(), std::generic_category(), "cannot watch a descriptor");
    }
    fd.release();
    impl_.get_implementation().state_ |= asio::detail::socket_ops::internal_non_blocking;
  }
};

/// What a waiter shares with its Asio handler. Asio holds nothing of the caller's, so a
/// cancellation need not wait for the context.
class Watch final : public ThreadWork {
 public:
  void start(const asio::any_io_executor& executor, UniqueDescriptor fd, IoDirection direction,
             Waiter& waiter) {
    const std::lock_guard lock(mutex_);
    file_.emplace(executor, std::move(fd))
        .async_wait(
            direction == IoDirection::read ? WatchedFile::wait_read : WatchedFile::wait_write,
            Handler(*this));
    waiter_ = &waiter;
  }

  void cancel() noexcept {
    const std::lock_guard lock(mutex_);
    waiter_ = nullptr;
    // The child of a fork shares the reactor, and would take the parent's wait out of it.
    if (process_ == this_process()) file_.reset();
  }

  /// Once the wait has ended: what the handler was called with, unless it was only destroyed.
  [[nodiscard]] const std::optional<boost::system::error_code>& outcome() const noexcept {
    return outcome_;
  }

  [[nodiscard]] bool can_poll_here(BlockingCause cause) noexcept override {
    const std::lock_guard lock(mutex_);
    return file_ && can_poll_context_of(file_->get_executor(), cause);
  }

  void poll(BlockedThread& thread) noexcept override {
    std::unique_lock lock(mutex_);
    if (!file_ || !can_poll_here(thread.cause())) return;
    const asio::any_io_executor executor = file_->get_executor();
    lock.unlock();
    poll_context_of(executor, thread);
  }

 private:
  /// Being called and being destroyed both end the wait.
  class Handler {
   public:
    explicit Handler(Watch& watch) noexcept : watch_(Ref<Watch>::share(&watch)) {}
    Handler(Handler&&) = default;
    ~Handler() {
      if (watch_) watch_->end(std::nullopt);
    }

    void operator()(boost::system::error_code error) { std::exchange(watch_, {})->end(error); }

   private:
    Ref<Watch> watch_;
  };

  void end(std::optional<boost::system::error_code> outcome) noexcept {
    std::unique_lock lock(mutex_);
    file_.reset();
    Waiter* const waiter = std::exchange(waiter_, nullptr);
    if (!waiter || !waiter->claim()) return;
    outcome_ = outcome;
    lock.unlock();
    waiter->commit();
  }

  const long process_ = this_process();
  std::recursive_mutex mutex_;  // A start() that throws destroys the handler.
  std::optional<WatchedFile> file_;
  Waiter* waiter_ = nullptr;
  std::optional<boost::system::error_code> outcome_;
};

/// Gives true if the descriptor is ready now. Otherwise waits until it may be, and gives false.
class ReadinessCheck final : private Waiter {
 public:
  ReadinessCheck(int fd, IoDirection direction, const std::string* purpose) noexcept
      : fd_(fd), direction_(direction), purpose_(purpose) {}

  bool suspend(Caller caller) {
    if (caller.check()) return true;
    if (is_ready(fd_, direction_)) return caller.carry_on(*this);

    watch_ = Ref<Watch>::adopt(new Watch);
    UniqueDescriptor copy = duplicate(fd_);
    bind(caller);
    const auto start = [&](const asio::any_io_executor& executor) {
      watch_->start(executor, std::move(copy), direction_, *this);
    };
    const auto loop = CallersLoop::find(caller.executor());
    if (const auto own = loop ? loop->asio_executor() : asio::any_io_executor()) {
      start(innermost_executor(own));
    } else {
      is_on_shared_context_ = true;
      start_on_shared_context(start);
    }
    depend_on(*watch_);
    return wait();
  }

  [[nodiscard]] bool resume() const {
    if (!watch_) return true;
    const auto& outcome = watch_->outcome();
    if (outcome && *outcome) {
      throw std::system_error(outcome->value(), std::generic_category(),
                              "cannot wait for " + describe());
    }
    if (!outcome && is_on_shared_context_) {
      throw std::system_error(std::make_error_code(std::errc::resource_unavailable_try_again),
                              "no thread could be started to wait for " + describe());
    }
    return false;
  }

 private:
  void on_cancel() noexcept override {
    watch_->cancel();
    commit(Resumption::cancelled);
  }

  [[nodiscard]] std::string describe() const override {
    if (purpose_) return *purpose_;
    return "descriptor " + std::to_string(fd_) +
           (direction_ == IoDirection::read ? " to be readable" : " to be writable");
  }

  [[nodiscard]] bool is_external() const noexcept override { return true; }

  int fd_;
  IoDirection direction_;
  const std::string* purpose_;
  bool is_on_shared_context_ = false;
  Ref<Watch> watch_;
};

}  // namespace

// It looks again on the caller's own turn, since another reader may have taken the data.
Task<> wait_until_ready(int fd, IoDirection direction, const std::string* purpose) {
  for (bool ready = false; !ready;) ready = co_await ReadinessCheck(fd, direction, purpose);
}

}  // namespace detail

Task<> wait_readable(int fd) { return detail::wait_until_ready(fd, detail::IoDirection::read); }

Task<> wait_writable(int fd) { return detail::wait_until_ready(fd, detail::IoDirection::write); }

}  // namespace galpi
