#include <galpi/sync/detail/await_check.hpp>

#include <exception>
#include <string>

#include <galpi/core/errors.hpp>
#include <galpi/core/unhandled.hpp>
#include <galpi/support/place.hpp>

namespace galpi::detail {

void AwaitCheck::report() const noexcept {
  if (std::uncaught_exceptions() > 0) return;
  call_and_report([this] {
    throw Misuse("the lock(), acquire() or wait() at " + place_of(unused_since_) +
                 " was never awaited, so the code after it ran without the lock or the wait. Write "
                 "co_await before it, as in `auto guard = co_await mutex.lock();`");
  });
}

}  // namespace galpi::detail
