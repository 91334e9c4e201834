#pragma once

#include <galpi/support/intrusive_list.hpp>

#include "observer.hpp"

namespace galpi::detail {

class WatchdogThread;

/// While it lives, a Watchdog can see the turn, unless that is allowed to block.
class WatchedTurn : public ListLink<WatchedTurn> {
 public:
  explicit WatchedTurn(const Turn& turn) noexcept;
  WatchedTurn(WatchedTurn&&) = delete;
  ~WatchedTurn();

 private:
  friend WatchdogThread;

  [[nodiscard]] bool may_block() const noexcept;

  const Turn& turn_;
  WatchedTurn* outer_;  // The turn in which this one is nested, if any.
  bool may_block_;
  unsigned forks_before_;
  unsigned thread_ = this_thread_number();
  // Under the lock of its list.
  bool is_reported_ = false;
  bool is_excused_ = false;  // For one look, since a turn inside it may be to blame.
};

}  // namespace galpi::detail
