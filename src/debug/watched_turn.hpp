#pragma once

#include <galpi/support/intrusive_list.hpp>

#include "observer.hpp"

namespace galpi::detail {

class WatchdogThread;

/// While it lives, a Watchdog can see the turn.
class WatchedTurn : public ListLink<WatchedTurn> {
 public:
  explicit WatchedTurn(const Turn& turn) noexcept;
  WatchedTurn(WatchedTurn&&) = delete;
  ~WatchedTurn();

 private:
  friend WatchdogThread;

  const Turn& turn_;
  unsigned forks_before_;
  unsigned thread_ = this_thread_number();
  bool is_reported_ = false;
};

}  // namespace galpi::detail
