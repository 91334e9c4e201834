#include <galpi/asio/detail/call.hpp>

#include <boost/asio/io_context.hpp>
#include <boost/asio/multiple_exceptions.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/system_executor.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/system/system_error.hpp>

#include <galpi/core/errors.hpp>
#include <galpi/core/unhandled.hpp>
#include <galpi/job/executor_closing.hpp>

#include "callers_loop.hpp"
#include "context_client.hpp"
#include "nested_poll.hpp"

namespace galpi::detail {
namespace {

namespace asio = boost::asio;

template <class F>
void post_to(const asio::any_io_executor& executor, F function) {
  asio::require(executor, asio::execution::blocking.never).execute(std::move(function));
}

/// Ends a call when Asio is done with this object, whether or not it has run.
class EndOnDestruction {
 public:
  explicit EndOnDestruction(AsioCall& call) noexcept : call_(Ref<AsioCall>::share(&call)) {}
  EndOnDestruction(EndOnDestruction&&) = default;
  ~EndOnDestruction() {
    if (!call_) return;
    const ExecutorClosing closing;  // The context is going, and an unconfined caller goes first.
    (*this)();
  }

  void operator()() noexcept {
    const Ref<AsioCall> call = std::move(call_);
    const AsioCall::Section section(*call);
    call->end();
  }

 private:
  Ref<AsioCall> call_;
};

// Operations report their cancellation with all kinds of error codes.
bool is_error_code(const std::exception_ptr& error) noexcept {
  try {
    std::rethrow_exception(error);
  } catch (const boost::system::system_error&) {
    return true;
  } catch (const asio::multiple_exceptions& errors) {  // From `a && b` in an asio::awaitable.
    return is_error_code(errors.first_exception());
  } catch (...) {
    return false;
  }
}

template <class... Targets>
asio::any_io_executor first_target_of(const asio::any_completion_executor& executor) noexcept {
  asio::any_io_executor found;
  const auto take = [&](const auto* target) {
    if (target) found = asio::any_io_executor(std::nothrow, *target);
  };
  (take(executor.target<Targets>()), ...);
  return found;
}

}  // namespace

asio::any_io_executor as_io_executor(const asio::any_completion_executor& executor) noexcept {
  using Io = asio::io_context::executor_type;
  using Pool = asio::thread_pool::executor_type;
  return first_target_of<asio::any_io_executor, asio::any_io_executor::base_type, Io, Pool,
                         asio::strand<Io>, asio::strand<Pool>, asio::strand<asio::any_io_executor>>(
      executor);
}

/// The cancellation, on its way to the executor on which it is emitted.
class AsioCall::Signal {
 public:
  explicit Signal(AsioCall& call) noexcept : call_(Ref<AsioCall>::share(&call)) {}
  Signal(Signal&&) = default;
  // If it was the caller's context that has gone, the operation may be pending elsewhere.
  ~Signal() {
    if (!call_) return;
    const Section section(*call_);
    if (!call_->executor_) call_->signalling_ = true;
  }

  void operator()() {
    const Ref<AsioCall> call = std::move(call_);
    const Section section(*call);
    call->signalling_ = true;
  }

 private:
  Ref<AsioCall> call_;
};

asio::any_io_executor AsioCall::callers_executor() const noexcept {
  asio::any_io_executor executor = callers_loop_ ? callers_loop_->asio_executor() : nullptr;
  return executor ? executor : asio::system_executor();
}

// An operation that discloses no executor, such as a parallel_group, is taken to be on the
// caller's, as it would be in an asio::awaitable.
asio::any_io_executor AsioCall::home_executor() const noexcept {
  return executor_ || !callers_loop_ ? executor_ : callers_loop_->asio_executor();
}

void AsioCall::enter() noexcept {
  mutex_.lock();
  ++depth_;
}

void AsioCall::leave() noexcept {
  // A signal that falls between two steps of a composed operation can be lost, as it is in Beast's
  // http::async_read. So it is repeated after every step.
  if (depth_ == 1 && signalling_ && phase_ == Phase::pending) {
    call_and_report([this] { signal_.emit(asio::cancellation_type::terminal); });
  }
  if (--depth_ != 0 || phase_ != Phase::ended) return mutex_.unlock();

  phase_ = Phase::released;
  // Both may refer to the context, which the caller is free to destroy from now on.
  signal_.slot().clear();
  executor_ = nullptr;
  const bool cancelled = cancelled_;
  const bool commits = cancelled || wait_.claim();
  mutex_.unlock();
  if (commits) wait_.finish(cancelled);
}

void AsioCall::set_executor(asio::any_io_executor executor) noexcept {
  if (!executor) return;
  const std::lock_guard lock(mutex_);
  if (phase_ == Phase::pending && !executor_) {
    is_on_strand_.store(is_strand(executor), std::memory_order_relaxed);
    executor_ = std::move(executor);
  }
  knows_executor_.store(true, std::memory_order_relaxed);
}

void AsioCall::drop() noexcept {
  const Section section(*this);
  // The handler is a member of an operation whose other members may still refer to the caller's
  // frames. A context that is shutting down destroys what is posted, after those operations; a
  // strand would destroy it at once.
  if (depth_ == 1 && executor_) {
    phase_ = Phase::dropped;
    post_to(innermost_executor(executor_), EndOnDestruction(*this));
  } else {
    end();
  }
}

void AsioCall::cancel() noexcept {
  const auto self = Ref<AsioCall>::share(this);
  std::unique_lock lock(mutex_);
  if (phase_ == Phase::released) {
    lock.unlock();
    return wait_.finish(true);
  }
  const Section section(*this);
  lock.unlock();
  cancelled_ = true;
  if (phase_ != Phase::pending) return;
  if (const asio::any_io_executor executor = home_executor()) {
    post_to(executor, Signal(*this));
  } else {
    signalling_ = true;
  }
}

bool AsioCall::can_poll_here(BlockingCause cause) noexcept {
  const std::lock_guard lock(mutex_);
  if (phase_ > Phase::dropped) return false;
  const asio::any_io_executor executor = home_executor();
  return executor && can_poll_context_of(executor, cause);
}

void AsioCall::poll(BlockedThread& thread) noexcept {
  std::unique_lock lock(mutex_);
  if (!can_poll_here(thread.cause())) return;
  const asio::any_io_executor executor = home_executor();
  if (!executor) return;
  // The signal that cancel() has posted cannot get into a strand that this thread is blocking.
  const bool signals = cancelled_ && !signalling_ && runs_inside(executor);
  lock.unlock();
  if (signals) {
    const Section section(*this);
    signalling_ = true;
  }
  run_steps_held_up_here();
  poll_context_of(executor, thread);
}

// A step is freed only under mutex_, and so not while a section lasts.
void AsioCall::run_steps_held_up_here() noexcept {
  const Section section(*this);
  for (;;) {
    std::unique_lock lock(steps_lock_);
    AsioStep* step = steps_.front();
    while (step && !runs_inside(step->executor)) step = steps_.after(*step);
    lock.unlock();
    if (!step) return;
    call_and_report([&] { run(*step); });
  }
}

void AsioCall::run(AsioStep& step) {
  const Section section(*this);
  if (withdraw(step)) step.run();
}

bool AsioCall::withdraw(AsioStep& step) noexcept {
  const std::lock_guard lock(steps_lock_);
  if (!step.is_linked()) return false;
  steps_.remove(step);
  return true;
}

AsioCall::Turn::Turn(Ref<AsioCall> call, std::unique_ptr<AsioStep> step) noexcept
    : call_(std::move(call)), step_(std::move(step)) {
  const std::lock_guard lock(call_->steps_lock_);
  call_->steps_.push_back(*step_);
}

AsioCall::Turn::~Turn() {
  if (!step_) return;
  const std::lock_guard lock(call_->mutex_);
  call_->withdraw(*step_);
}

void AsioWait::open(Caller caller) {
  if (call_) throw Misuse("this Asio operation has been awaited; call its function again");
  call_ = Ref<AsioCall>::adopt(new AsioCall(*this, CallersLoop::find(caller.executor())));
  bind(caller);
}

void AsioWait::on_cancel() noexcept { call_->cancel(); }

void AsioWait::finish(bool cancelled) noexcept {
  if (cancelled) {
    commit(error_ && !is_error_code(error_) ? Resumption::unchecked : Resumption::cancelled);
  } else {
    commit(error_ || code_ ? Resumption::unchecked : Resumption::checked);
  }
}

void AsioWait::throw_unless_succeeded(bool was_called) const {
  if (error_) std::rethrow_exception(error_);
  if (code_) {
    // The message would name the function in Asio that made the code, in thousands of characters.
    const boost::system::error_code unplaced(code_.value(), code_.category());
    throw boost::system::system_error(code_.has_location() ? unplaced : code_);
  }
  if (!was_called) {
    throw_abandoned(
        "an Asio operation was destroyed before it completed, as happens when its io_context is "
        "destroyed. Cancel and join the coroutines that use a context before destroying it");
  }
}

}  // namespace galpi::detail
