#include <galpi/core/task.hpp>
#include <galpi/job/deferred.hpp>
#include <galpi/sync/mutex.hpp>

#pragma GCC diagnostic error "-Wunused-result"
#pragma GCC diagnostic error "-Wunused-variable"

galpi::Task<> work();
galpi::Task<bool> is_admin();

galpi::Task<> forgetful(galpi::Mutex& mutex, galpi::Deferred<bool> is_known) {
  // error: nothing happens without co_await
  work();
  // error: unused variable 'guard'
  auto guard = mutex.lock();
  // error: a Task is no condition. Write co_await before it
  if (!is_admin()) co_return;
  // error: a Deferred<bool> is no condition
  if (!is_known) co_return;
}
