// Asio gets a duplicate of an application's descriptor. A reactor takes a number only once, and the
// application may have given it the same one. It may also close the number and use it again during
// a wait, whose end would then take the new file out of the reactor.

#include "descriptor_watch.hpp"

#include <system_error>
#include <utility>

#include <boost/asio/ip/tcp.hpp>

#include <galpi/support/lifetime.hpp>

#include "nested_poll.hpp"
#include "platform/process.hpp"

namespace galpi::detail {

namespace asio = boost::asio;

/// Any descriptor, of which only the readiness is asked. Boost 1.81 makes a file non-blocking for
/// that, and only a socket can be told that it need not.
class DescriptorWatch::File : public asio::ip::tcp::socket {
 public:
  File(const asio::any_io_executor& executor, const WatchRequest& request)
      : asio::ip::tcp::socket(executor),
        copy_(request.is_own ? UniqueDescriptor() : duplicate(request.fd)),
        fd_(request.is_own ? request.fd : copy_.get()) {
    boost::system::error_code error;
    if (assign(asio::ip::tcp::v4(), static_cast<native_handle_type>(fd_), error)) {
      throw std::system_error(error.value(), std::generic_category(), "cannot watch a descriptor");
    }
    impl_.get_implementation().state_ |= asio::detail::socket_ops::internal_non_blocking;
  }
  File(const File&) = delete;
  ~File() {
    boost::system::error_code ignored;
    release(ignored);
  }

  [[nodiscard]] int fd() const noexcept { return fd_; }

 private:
  UniqueDescriptor copy_;
  int fd_;
};

/// Being called and being destroyed both end the wait.
class DescriptorWatch::Handler {
 public:
  explicit Handler(DescriptorWatch& watch) noexcept : watch_(Ref<DescriptorWatch>::share(&watch)) {}
  Handler(Handler&&) = default;
  ~Handler() {
    if (watch_) watch_->end(std::nullopt);
  }

  void operator()(boost::system::error_code error) { std::exchange(watch_, {})->end(error); }

 private:
  Ref<DescriptorWatch> watch_;
};

class DescriptorWatch::ClockHold final : public OutsideWait {
 public:
  ClockHold(DescriptorWatch& watch, Instant began) noexcept
      : watch_(Ref<DescriptorWatch>::share(&watch)), began_(began) {}

  [[nodiscard]] Instant began() const noexcept override { return began_; }
  [[nodiscard]] bool is_ending() const noexcept override { return watch_->is_ending(); }

 private:
  Ref<DescriptorWatch> watch_;
  Instant began_;
};

/// The watches that can be joined. Its lock is taken under theirs.
struct DescriptorWatch::Directory {
  std::mutex mutex;
  std::map<Key, Ref<DescriptorWatch>> watches;
};

DescriptorWatch::DescriptorWatch(const Key& key) noexcept : key_(key) {}

DescriptorWatch::~DescriptorWatch() = default;

DescriptorWatch::Directory& DescriptorWatch::directory() noexcept {
  static NeverDestroyed<Directory> directory;
  return *directory;
}

Ref<DescriptorWatch> DescriptorWatch::find_or_make(const Key& key) {
  Directory& all = directory();
  const std::lock_guard lock(all.mutex);
  if (const auto found = all.watches.find(key); found != all.watches.end()) return found->second;
  auto fresh = Ref<DescriptorWatch>::adopt(new DescriptorWatch(key));
  all.watches.emplace(key, fresh);
  return fresh;
}

DescriptorWatch::Place DescriptorWatch::join(const asio::any_io_executor& executor,
                                             const WatchRequest& request, Waiter& waiter,
                                             TimerQueue& clock) {
  const asio::execution_context& context = asio::query(executor, asio::execution::context);
  const Key key{.process = process_id(),
                .context = reinterpret_cast<std::uintptr_t>(&context),
                .fd = request.fd,
                .direction = request.direction,
                .is_own = request.is_own};
  for (;;) {
    Ref<DescriptorWatch> watch = find_or_make(key);
    if (const auto ticket = watch->admit(executor, request, waiter, clock)) {
      return {.watch = std::move(watch), .ticket = *ticket};
    }
  }
}

// A watch that refuses is no longer listed.
std::optional<DescriptorWatch::Ticket> DescriptorWatch::admit(const asio::any_io_executor& executor,
                                                              const WatchRequest& request,
                                                              Waiter& waiter, TimerQueue& clock) {
  const std::lock_guard lock(mutex_);
  if (is_closed_) return std::nullopt;
  if (file_ && !request.is_own && !is_same_pipe_or_socket(request.fd, file_->fd())) {
    unlist();
    return std::nullopt;
  }
  try {
    if (!file_) {
      file_ = std::make_unique<File>(executor, request);
      file_->async_wait(key_.direction == IoDirection::read ? File::wait_read : File::wait_write,
                        Handler(*this));
    }
    Entry entry{.waiter = &waiter, .hold = nullptr};
    if (clock.is_virtual()) {
      entry.hold = std::make_shared<ClockHold>(*this, request.began);
      clock.hold_back_for(entry.hold);
    }
    waiters_.emplace(next_ticket_, std::move(entry));
  } catch (...) {
    if (waiters_.empty()) close();
    throw;
  }
  return next_ticket_++;
}

void DescriptorWatch::leave(Ticket ticket) noexcept {
  const std::lock_guard lock(mutex_);
  waiters_.erase(ticket);
  // The child of a fork shares the reactor, and would take the parent's wait out of it.
  if (waiters_.empty() && key_.process == process_id()) close();
}

void DescriptorWatch::unlist() noexcept {
  Directory& all = directory();
  const std::lock_guard lock(all.mutex);
  const auto found = all.watches.find(key_);
  if (found != all.watches.end() && found->second.get() == this) all.watches.erase(found);
}

// The reactor must have let go of the number before another watch can be made for it.
void DescriptorWatch::close() noexcept {
  if (std::exchange(is_closed_, true)) return;
  file_.reset();
  unlist();
}

void DescriptorWatch::end(std::optional<boost::system::error_code> outcome) noexcept {
  std::unique_lock lock(mutex_);
  close();
  outcome_ = outcome;
  lock.unlock();
  wake_all();
}

// An unconfined waiter runs inside commit(), so its hold on the clock lasts until that returns.
void DescriptorWatch::wake_all() noexcept {
  for (;;) {
    std::unique_lock lock(mutex_);
    if (waiters_.empty()) return;
    const Entry entry = std::move(waiters_.begin()->second);
    waiters_.erase(waiters_.begin());
    if (!entry.waiter->claim()) continue;
    lock.unlock();
    entry.waiter->commit();
  }
}

bool DescriptorWatch::is_ending() noexcept {
  const std::lock_guard lock(mutex_);
  return !file_ || reports_event(file_->fd(), key_.direction);
}

bool DescriptorWatch::can_poll_here(BlockingCause cause) noexcept {
  const std::lock_guard lock(mutex_);
  return file_ ? can_poll_context_of(file_->get_executor(), cause) : !waiters_.empty();
}

void DescriptorWatch::poll(BlockedThread& thread) noexcept {
  std::unique_lock lock(mutex_);
  if (!can_poll_here(thread.cause())) return;
  if (!file_) {
    lock.unlock();
    return wake_all();  // The thread may be blocked inside the wake-up of an earlier waiter.
  }
  const asio::any_io_executor executor = file_->get_executor();
  lock.unlock();
  poll_context_of(executor, thread);
}

}  // namespace galpi::detail
