// The ways to start a tree of jobs on an Asio context: async_run and run_blocking.

#include <exception>
#include <memory>
#include <mutex>
#include <utility>

#include <boost/asio/error.hpp>
#include <boost/system/system_error.hpp>

#include <galpi/asio/async_run.hpp>
#include <galpi/asio/run_blocking.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/job/owned_scope.hpp>

#include "context_client.hpp"

namespace galpi {

namespace asio = boost::asio;

namespace detail {
namespace {

/// The scope of one async_run. Its own completion callback owns it, so it never blocks.
class RootJob final : public ContextClient {
 public:
  RootJob(const Context& context, std::source_location where)
      : root_(supervising, context, where) {}

  void start(const asio::any_io_executor& executor,
             const Callback<Callback<void()>(Scope&)>& launch) {
    completion_ = launch(root_);
    register_with(executor);
    const Job root = root_.close();
    root.invoke_on_completion(
        [this, owner = shared_from_this()](const Result<>& /*outcome*/) { complete(); });
    for (const Job& child : root.children()) child.start();
  }

  void stop_posting() noexcept override {
    {
      const std::lock_guard lock(mutex_);
      has_notice_ = true;
    }
    root_.cancel();
  }

  bool finish_pending() noexcept override {
    if (!root_.job().is_completed()) return false;
    // Another root job may be waiting, through an asio::awaitable, for this one's handler to go.
    completion_ = {};
    return true;
  }

  [[nodiscard]] Job root() const noexcept override { return root_.job(); }

  void release_context() noexcept override { completion_ = {}; }

 private:
  void complete() {
    const std::lock_guard lock(mutex_);
    if (has_notice_) return;
    std::exchange(completion_, {})();
    unregister();
  }

  std::mutex mutex_;
  bool has_notice_ = false;
  Callback<void()> completion_;  // After notice, it belongs to the thread that gave it.
  CoroutineScope root_;
};

Task<> stop_after(asio::io_context& context, Job job, bool& done) {
  co_await job.join();
  done = true;
  context.stop();
}

}  // namespace

void run_as_root(const asio::any_io_executor& executor, const Context& context,
                 const Callback<Callback<void()>(Scope&)>& launch, std::source_location where) {
  if (!executor) throw Misuse("async_run needs an executor, but was given an empty one");
  std::make_shared<RootJob>(context.executor() ? context : context + asio_dispatcher(executor),
                            where)
      ->start(executor, launch);
}

std::exception_ptr operation_aborted_error() {
  return std::make_exception_ptr(boost::system::system_error(asio::error::operation_aborted));
}

void refuse_nested_run(asio::io_context& context) {
  if (!context.get_executor().running_in_this_thread()) return;
  throw Misuse(
      "run_blocking was called from inside the io_context that it is to run. Use co_await, or "
      "async_run from a plain handler");
}

void run_until_completed(asio::io_context& context, Scope& root, const Job& job) {
  const auto work = asio::make_work_guard(context);
  bool done = false;
  root.launch(stop_after(context, job, done));
  std::exception_ptr first_error;
  while (!done) {  // NOLINT(bugprone-infinite-loop): stop_after() sets it
    context.restart();
    try {
      context.run();
    } catch (...) {
      if (!first_error) first_error = current_error();
      add_suppressed(first_error, current_error());
    }
    job.cancel();  // Unless it has completed, somebody else has ended the run.
  }
  if (first_error) std::rethrow_exception(first_error);
}

}  // namespace detail

}  // namespace galpi
