#include <galpi/time/join_or_cancel.hpp>

#include <galpi/time/timeout.hpp>

namespace galpi {

Task<bool> join_or_cancel(Job job, Duration grace) {
  bool in_time = job.is_completed();
  if (!in_time) in_time = co_await with_timeout_or_null(grace, job.join());
  if (!in_time) co_await job.cancel_and_join();
  co_return in_time;
}

}  // namespace galpi
