#pragma once

#include <memory>

#include <galpi/core/pooled.hpp>
#include <galpi/support/intrusive_list.hpp>
#include <galpi/sync/detail/wait_queue.hpp>

namespace galpi::detail {

/// What a condition variable needs to know about a guard. Only a reader's guard has one, and one
/// that has waited inside a builder.
struct GuardNote : ListLink<GuardNote>, Pooled {
  // A SharedMutex lists its readers' notes, and guards these two.
  const void* reader = nullptr;  ///< The Caller::id() of the coroutine that has the guard.
  bool is_lent = false;          ///< Its permit counts as free until a writer has come and gone.

  /// Those who get its notify_one() if the guard is unwound, perhaps before that was acted on.
  std::shared_ptr<WaitQueue> other_waiters;
};

/// A condition variable's notify_one().
void notify_first(WaitQueue& waiters) noexcept;

}  // namespace galpi::detail
