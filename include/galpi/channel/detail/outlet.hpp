#pragma once

#include <atomic>

#include <galpi/channel/detail/element_queue.hpp>
#include <galpi/channel/detail/returned_elements.hpp>
#include <galpi/platform/spin_lock.hpp>

namespace galpi::detail {

/// The oldest elements of an unlimited channel, under a lock of their own. Receivers move the whole
/// buffer here at once, and then share no lock or cache line with the senders until it is drained.
///
/// Its lock is taken after the channel's, or alone. Only a thread that has both may add elements or
/// change `is_open`.
struct alignas(64) OutletBase {
  SpinLock lock;
  std::atomic<bool> has_elements{false};  // It changes under the lock.
  bool is_open = false;                   // No element that has come back must go first.
  Ticket next_ticket = 0;
};

template <class T>
struct ChannelOutlet : OutletBase {
  ElementQueue<T> elements;
};

}  // namespace galpi::detail
