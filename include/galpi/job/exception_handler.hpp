#pragma once

#include <exception>
#include <utility>

#include <galpi/core/context.hpp>
#include <galpi/core/plain_function.hpp>

namespace galpi {

/// Receives the error of a launch that no parent takes: one under a supervisor or directly in a
/// CoroutineScope. Without one in the context, the error goes to report_unhandled_error().
///
/// Threading: it runs on the thread that completes the job, so perhaps on several at once.
class CoroutineExceptionHandler : public ContextElement {
 public:
  using Function = detail::PlainFunction<void(const Context&, const std::exception_ptr&)>;

  explicit CoroutineExceptionHandler(Function handle) : handle_(std::move(handle)) {}

  void operator()(const Context& context, const std::exception_ptr& error) const {
    handle_(context, error);
  }

 private:
  Function handle_;
};

}  // namespace galpi
