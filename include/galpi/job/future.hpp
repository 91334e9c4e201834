#pragma once

#include <exception>
#include <future>
#include <type_traits>
#include <utility>

#include <galpi/core/errors.hpp>
#include <galpi/job/deferred.hpp>

namespace galpi {

/// Starts `job` if it is lazy, and gives its result as a std::future, as in
/// `as_future(scope.async(task))`. The value is taken as by get_completed(). Dropping the future
/// does nothing to the job, which is kept until it has completed.
///
/// Cancellation: the future of a cancelled job throws Abandoned.
/// Threading: callable from any thread. Do not wait for the future on a thread that the job needs.
template <class T>
[[nodiscard]] std::future<T> as_future(Deferred<T> job) {
  std::promise<T> promise;
  std::future<T> future = promise.get_future();
  job.invoke_on_completion(
      [job, promise = std::move(promise)](const Result<>& /*outcome*/) mutable {
        std::exception_ptr error;
        try {
          if constexpr (std::is_void_v<T>) {
            job.get_completed();
            promise.set_value();
          } else {
            promise.set_value(job.get_completed());
          }
        } catch (...) {
          error = current_error();
        }
        if (error) promise.set_exception(std::move(error));
      });
  job.start();
  return future;
}

}  // namespace galpi
