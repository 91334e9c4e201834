#include <galpi/job/cancel_on_stop.hpp>

#include <memory>
#include <utility>

namespace galpi {

void cancel_on_stop(const Job& job, const stop_token& token) {
  if (job.is_completed() || !token.stop_possible()) return;
  // The copy is for a job that completes inside cancel(), which destroys this closure.
  auto cancel = [job = job.observer()] { Job(job).cancel(); };
  auto watch = std::make_unique<stop_callback<decltype(cancel)>>(token, std::move(cancel));
  job.invoke_on_completion(
      [watch = std::move(watch)](const Result<>& /*outcome*/) mutable { watch.reset(); });
}

}  // namespace galpi
