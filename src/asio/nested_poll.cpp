#include "nested_poll.hpp"

#include <chrono>
#include <deque>
#include <exception>
#include <mutex>
#include <utility>
#include <vector>

#include <boost/asio/detail/scheduler.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>

#include <galpi/core/duration.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/core/unhandled.hpp>

#include "context_client.hpp"

#ifdef GALPI_ASIO_HAS_FIBERS
#include <galpi/fiber/stackful_generator.hpp>
#endif

namespace galpi::detail {
namespace {

namespace asio = boost::asio;

// A program that calls poll() once a frame has a stopped context most of the time.
constexpr auto longest_frame = std::chrono::milliseconds(250);

constinit thread_local const asio::execution_context* polled_context = nullptr;

asio::io_context* io_context_of(const asio::any_io_executor& plain) noexcept {
  const auto* const executor = plain.target<asio::io_context::executor_type>();
  return executor ? &executor->context() : nullptr;
}

/// What a context's nested polls have put off until it runs normally again.
class PutOff final : public asio::execution_context::service {
 public:
  using key_type = PutOff;
  static inline asio::execution_context::id id;

  explicit PutOff(asio::execution_context& context) : service(context) {}

  void add_turn(std::shared_ptr<TurnPoster> poster) {
    const std::lock_guard lock(mutex_);
    turns_.push_back(std::move(poster));
  }

  void post_next_turn() {
    for (;;) {
      std::unique_lock lock(mutex_);
      if (turns_.empty()) return;
      const std::shared_ptr<TurnPoster> poster = std::move(turns_.front());
      turns_.pop_front();
      lock.unlock();
      if (poster->post_turn_again()) return;
    }
  }

  /// Returns false if no handler was ready.
  bool poll_one(const asio::any_io_executor& plain) {
    // A context of one thread counts what a handler posts only when that returns. Running such
    // work before then would take the count to zero, and stop the context.
    auto work = asio::prefer(plain, asio::execution::outstanding_work.tracked);
    std::exception_ptr error;
    try {
      if (!run_one_ready(plain)) return false;
    } catch (...) {
      error = current_error();
    }
    const std::lock_guard lock(mutex_);
    work_.push_back(std::move(work));
    if (error) errors_.push_back(std::move(error));
    return true;
  }

  void resume_later(const asio::any_io_executor& plain) {
    std::unique_lock lock(mutex_);
    if (work_.empty() || std::exchange(is_resuming_, true)) return;
    lock.unlock();
    post_resume(plain);
  }

  /// For a context that is stopped now: whether no other thread is likely to run it again.
  bool seems_abandoned(const asio::any_io_executor& plain) {
    if (last_runner.load(std::memory_order_relaxed) == std::this_thread::get_id()) return true;
    const Instant now = std::chrono::steady_clock::now();
    std::unique_lock lock(mutex_);
    if (idle_since_ != Instant::max()) return now - idle_since_ >= longest_frame;
    idle_since_ = now;
    lock.unlock();
    post_resume(plain);
    return false;
  }

  [[nodiscard]] bool is_shut_down() {
    const std::lock_guard lock(mutex_);
    return is_shut_down_;
  }

  LastRunner last_runner;

 private:
  void post_resume(const asio::any_io_executor& plain) {
    const auto later = asio::require(plain, asio::execution::blocking.never);
    later.execute([this, later] { resume(later); });
  }

  bool run_one_ready(const asio::any_io_executor& plain) {
    if (asio::io_context* io = io_context_of(plain)) return io->poll_one() != 0;
    boost::system::error_code ignored;  // A thread_pool has a scheduler too, but hides it.
    return asio::use_service<asio::detail::scheduler>(context()).poll_one(ignored) != 0;
  }

  void resume(const asio::any_io_executor& later) {
    std::unique_lock lock(mutex_);
    is_resuming_ = false;
    if (polled_context == &context()) return;
    idle_since_ = Instant::max();
    const auto work = std::exchange(work_, {});
    const auto errors = std::exchange(errors_, {});
    lock.unlock();
    for (const auto& error : errors) later.execute([error] { std::rethrow_exception(error); });
    post_next_turn();
  }

  void shutdown() override {
    std::unique_lock lock(mutex_);
    is_shut_down_ = true;
    const auto turns = std::exchange(turns_, {});
    const auto work = std::exchange(work_, {});
    const auto errors = std::exchange(errors_, {});
    lock.unlock();
    for (const auto& error : errors) report_unhandled_error({error, {}, {}});
  }

  std::mutex mutex_;
  std::deque<std::shared_ptr<TurnPoster>> turns_;
  std::vector<asio::any_io_executor> work_;
  std::vector<std::exception_ptr> errors_;  // Of the application's handlers, for run() to throw.
  Instant idle_since_ = Instant::max();
  bool is_resuming_ = false;
  bool is_shut_down_ = false;
};

template <class... Executors>
bool is_running_here(const asio::any_io_executor& executor) noexcept {
  const auto runs_here = [](const auto* target) {
    return target && target->running_in_this_thread();
  };
  return (runs_here(executor.target<Executors>()) || ...);
}

using IoExecutor = asio::io_context::executor_type;
using PoolExecutor = asio::thread_pool::executor_type;

// Each handler that a poll runs may destroy a scope, and poll in turn. Asio's queue has no way past
// them to the completions that they wait for, so they nest as deep as it is long.
template <class Poll>
void with_room_on_stack([[maybe_unused]] BlockedThread& thread, const Poll& poll) {
#ifdef GALPI_ASIO_HAS_FIBERS
  constexpr int most_waits_on_stack = 128;
  constexpr std::size_t stack_size = std::size_t{8} << 20U;
  if (thread.waits_on_stack >= most_waits_on_stack) {
    try {
      StackfulGenerator<int> fresh([&](auto& /*yield*/) { call_and_report(poll); }, stack_size);
      const int waits = std::exchange(thread.waits_on_stack, 0);
      fresh.resume();
      thread.waits_on_stack = waits;
      return;
    } catch (const OutOfStacks&) {
      // This stack has room for many more.
    }
  }
#endif
  poll();
}

}  // namespace

bool runs_context_of(const asio::any_io_executor& executor) noexcept {
  return is_running_here<IoExecutor, PoolExecutor>(innermost_executor(executor));
}

bool runs_inside(const asio::any_io_executor& executor) noexcept {
  const asio::any_io_executor usual = asio::prefer(
      executor, asio::execution::outstanding_work.untracked, asio::execution::blocking.possibly);
  return is_running_here<IoExecutor, PoolExecutor, asio::strand<IoExecutor>,
                         asio::strand<PoolExecutor>, asio::strand<asio::any_io_executor>>(usual);
}

bool is_stopped(const asio::any_io_executor& executor) noexcept {
  const asio::io_context* const io = io_context_of(innermost_executor(executor));
  return io && io->stopped();
}

bool is_abandoned(const asio::any_io_executor& executor) noexcept try {
  if (!is_stopped(executor)) return false;
  const asio::any_io_executor plain = innermost_executor(executor);
  return asio::use_service<PutOff>(asio::query(plain, asio::execution::context))
      .seems_abandoned(plain);
} catch (const std::bad_alloc&) {
  return false;
}

bool is_strand(const asio::any_io_executor& executor) noexcept {
  if (executor.target<IoExecutor>()) return false;
  return innermost_executor(executor) !=
         asio::prefer(executor, asio::execution::outstanding_work.untracked);
}

// Only a destructor runs a context that the application has stopped, as it has no other way out.
bool can_poll_context_of(const asio::any_io_executor& executor, BlockingCause cause) noexcept {
  return runs_context_of(executor) ||
         (cause == BlockingCause::destructor && is_abandoned(executor));
}

void poll_context_of(const asio::any_io_executor& executor, BlockedThread& thread) noexcept {
  const asio::any_io_executor plain = innermost_executor(executor);
  asio::execution_context& context = asio::query(plain, asio::execution::context);
  const asio::execution_context* const outer = std::exchange(polled_context, &context);
  call_and_report([&] {
    PutOff& put_off = asio::use_service<PutOff>(context);
    if (put_off.is_shut_down()) return;
    with_room_on_stack(thread, [&] {
      asio::io_context* const stopped = is_stopped(plain) ? io_context_of(plain) : nullptr;
      if (stopped) stopped->restart();
      while (!thread.has_news() && put_off.poll_one(plain)) {
      }
      if (stopped) stopped->stop();
      put_off.resume_later(plain);
    });
  });
  polled_context = outer;
}

bool is_polling(const asio::execution_context& context) noexcept {
  return polled_context == &context;
}

void put_off_turn(asio::execution_context& context, std::shared_ptr<TurnPoster> poster) {
  asio::use_service<PutOff>(context).add_turn(std::move(poster));
}

void take_up_turns(asio::execution_context& context) {
  asio::use_service<PutOff>(context).post_next_turn();
}

LastRunner& prepare_for_polls(asio::execution_context& context) {
  return asio::use_service<PutOff>(context).last_runner;
}

}  // namespace galpi::detail
