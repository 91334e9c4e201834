#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include <boost/asio/any_io_executor.hpp>
#include <boost/system/error_code.hpp>

#include <galpi/core/blocked_thread.hpp>
#include <galpi/core/timers.hpp>
#include <galpi/core/waiter.hpp>
#include <galpi/support/ref.hpp>

#include "platform/asio/descriptors.hpp"

namespace galpi::detail {

struct WatchRequest {
  int fd;
  IoDirection direction;
  bool is_own;    ///< It is galpi's, and stays open during the wait.
  Instant began;  ///< As OutsideWait::began().
};

/// One Asio wait, for all who wait for the same thing on one context. Asio holds nothing of theirs,
/// so a cancellation need not wait for the context.
///
/// Threading: every member is callable from any thread.
class DescriptorWatch final : public ThreadWork {
 public:
  using Ticket = std::uint64_t;

  struct Place {
    Ref<DescriptorWatch> watch;
    Ticket ticket = 0;
  };

  /// Has `waiter` committed when the descriptor may be ready. `clock` is that of its dispatcher.
  ///
  /// Throws: std::system_error, or Boost's if the context cannot make its reactor.
  [[nodiscard]] static Place join(const boost::asio::any_io_executor& executor,
                                  const WatchRequest& request, Waiter& waiter, TimerQueue& clock);

  /// The last to leave gives the descriptor up, before this returns.
  void leave(Ticket ticket) noexcept;

  /// For a waiter that it has woken: what the handler was called with, unless it was only
  /// destroyed.
  [[nodiscard]] const std::optional<boost::system::error_code>& outcome() const noexcept {
    return outcome_;
  }

  [[nodiscard]] bool can_poll_here(BlockingCause cause) noexcept override;
  void poll(BlockedThread& thread) noexcept override;

 private:
  class File;
  class Handler;
  class ClockHold;
  struct Directory;

  struct Key {
    long process;
    std::uintptr_t context;
    int fd;
    IoDirection direction;
    bool is_own;

    std::strong_ordering operator<=>(const Key&) const = default;
  };

  struct Entry {
    Waiter* waiter;
    std::shared_ptr<const OutsideWait> hold;  // Only in virtual time.
  };

  explicit DescriptorWatch(const Key& key) noexcept;
  ~DescriptorWatch() override;

  static Directory& directory() noexcept;
  static Ref<DescriptorWatch> find_or_make(const Key& key);
  std::optional<Ticket> admit(const boost::asio::any_io_executor& executor,
                              const WatchRequest& request, Waiter& waiter, TimerQueue& clock);
  void unlist() noexcept;
  void close() noexcept;
  void end(std::optional<boost::system::error_code> outcome) noexcept;
  void wake_all() noexcept;
  [[nodiscard]] bool is_ending() noexcept;

  const Key key_;
  std::recursive_mutex mutex_;  // An async_wait() that throws destroys the handler.
  std::unique_ptr<File> file_;  // From the first waiter until it closes.
  bool is_closed_ = false;
  std::map<Ticket, Entry> waiters_;
  Ticket next_ticket_ = 0;
  std::optional<boost::system::error_code> outcome_;
};

}  // namespace galpi::detail
