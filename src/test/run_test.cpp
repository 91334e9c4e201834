#include <galpi/test/run_test.hpp>

#include <exception>
#include <memory>
#include <optional>
#include <utility>

#include <galpi/core/detail/background_work.hpp>
#include <galpi/job/exception_handler.hpp>
#include <galpi/job/owned_scope.hpp>

#include "core/thread_record.hpp"
#include "job/blocking.hpp"
#include "schedule.hpp"
#include "survey.hpp"
#include "test_errors.hpp"
#include "unconfined_test_executor.hpp"
#include "virtual_dispatchers.hpp"
#include "virtual_loop.hpp"

namespace galpi {
namespace detail {
namespace {

// What is about to end anyway gets this many steps, before explore calls it leaked.
constexpr std::size_t steps_after_test = 10'000;

class TestRun final : private VirtualLoop::Watch {
 public:
  TestRun(const TestOptions& options, Schedule* schedule, std::shared_ptr<TestErrors> failures,
          std::source_location where)
      : options_(options),
        failures_(std::move(failures)),
        loop_(std::make_shared<VirtualLoop>(static_cast<VirtualLoop::Watch&>(*this), schedule,
                                            options.outside_time)),
        dispatchers_(*loop_, options.virtual_dispatchers),
        foreground_(supervising, make_context(), where),
        background_(supervising, foreground_.context() + BackgroundWork(), where),
        outer_loop_(ThreadLoop::exchange_current(loop_.get())) {}

  ~TestRun() {
    loop_->close_and_drain();
    ThreadLoop::exchange_current(outer_loop_);
  }

  /// Returns false if the test's job was cancelled.
  bool run(const Callback<Task<>(TestScope&)>& body, std::source_location where) {
    loop_->set_timeout(options_.timeout);
    std::optional<TestScope> test;
    const auto start = [&](Scope& scope) {
      if (options_.unconfined) loop_->unconfined().set_body(node_of(scope.job()));
      body_ = scope.job();
      return body(test.emplace(scope, background_, *loop_));
    };
    const Job root = foreground_.async(
        options_.unconfined ? CoroutineStart::undispatched : CoroutineStart::dispatched, start,
        where);
    root.invoke_on_completion([failures = failures_](const Result<>& outcome) {
      if (outcome.is_failure()) failures->add(outcome.error(), TestErrors::Rank::body);
    });
    Schedule* const schedule = loop_->schedule();
    if (schedule) schedule->begin(loop_->timers(), root, [this] { return failures_->any(); });
    const bool has_finished = wait_for(root);
    root.cancel();
    background_.cancel();
    if (!has_finished) loop_->set_timeout(unwinding_time);
    if (!wait_for(root) || !wait_for(background_.job())) force_to_end();
    if (schedule) refuse_leaks();
    return !root.is_cancelled();
  }

 private:
  Context make_context() {
    if (options_.context.executor()) {
      throw Misuse(
          "run_test brings its own dispatcher; use TestOptions::unconfined, or with_context inside "
          "the test");
    }
    const CoroutineExceptionHandler fail_test(
        [failures = failures_](const Context& /*context*/, const std::exception_ptr& error) {
          failures->add(error);
        });
    const Dispatcher dispatcher =
        options_.unconfined ? loop_->unconfined_dispatcher() : loop_->dispatcher();
    return dispatcher + fail_test + options_.context;
  }

  bool wait_for(const Job& job) {
    try {
      job.join_blocking();
      return true;
    } catch (const TestStuck&) {
      failures_->add(std::current_exception(), TestErrors::Rank::stuck);
      return false;
    }
  }

  // What is left waits inside non_cancellable, and its frames refer to the test's locals.
  void force_to_end() {
    loop_->set_timeout(unwinding_time);
    for (std::vector<Job> pending{foreground_.job(), background_.job()}; !pending.empty();) {
      const Job job = std::move(pending.back());
      pending.pop_back();
      job.cancel();
      for (Job& child : job.children()) pending.push_back(std::move(child));
    }
    try {
      foreground_.job().join_blocking();
      background_.job().join_blocking();
    } catch (const TestStuck& stuck) {
      abort_on_misuse(std::string("a wait cannot be cancelled, so ") + stuck.what());
    }
  }

  void refuse_leaks() {
    loop_->run_current(steps_after_test);
    const Survey left(loop_->timers());
    if (left.empty()) return;
    failures_->add(std::make_exception_ptr(
        TestStuck("the test has ended, but has leaked these coroutines:\n" + left.dump())));
    loop_->schedule()->note_failure();
    left.cancel_all();
    loop_->run_current(steps_after_test);
  }

  Survey survey() { return Survey(loop_->timers(), job_blocked_on()); }

  // A survey reads one job after another, while other threads launch, resume and end coroutines.
  // The second is whole if the first found none of those running, and none has had a turn since.
  bool involves_other_threads() {
    const auto count_turns = [this] {
      return std::pair(loop_->unconfined().dispatch_count(), turns_of_all_threads());
    };
    const auto turns = count_turns();
    for (int surveys = 0; surveys < 2; ++surveys) {
      if (survey().involves_other_threads()) return true;
    }
    return count_turns() != turns;
  }

  Duration patience() override {
    return involves_other_threads() ? Duration::forever() : options_.patience;
  }

  // A test framework prints only what(), and an earlier error is often the cause.
  std::string list_waiters() override {
    const Survey unfinished = survey();
    std::string text = unfinished.dump() + unfinished.dump_outside();
    if (const std::exception_ptr error = failures_->earliest()) {
      text += "The test had already failed with " + describe_error(error) + "\n";
    }
    return text;
  }

  bool has_only_children_left() override {
    return body_ && node_of(body_).is_body_done() && body_.is_active();
  }

  UnconfinedPause pause_;  // The caller may be an unconfined coroutine itself.
  const TestOptions& options_;
  std::shared_ptr<TestErrors> failures_;
  std::shared_ptr<VirtualLoop> loop_;
  VirtualDispatchers dispatchers_;
  CoroutineScope foreground_;
  CoroutineScope background_;
  ThreadLoop* outer_loop_;
  Job body_;
};

/// While a control of the clock runs, no unconfined coroutine waits for its caller to suspend.
class ClockControl {
 public:
  explicit ClockControl(VirtualLoop& loop) noexcept { loop.unconfined().run_waiting(pause_); }

 private:
  UnconfinedPause pause_;
};

void run_and_judge(const TestOptions& options, Schedule* schedule,
                   const Callback<Task<>(TestScope&)>& body, std::source_location where) {
  const auto failures = std::make_shared<TestErrors>();
  const UnhandledToTest unhandled(*failures, schedule);
  const bool has_run_to_end = TestRun(options, schedule, failures, where).run(body, where);
  failures->throw_first();
  if (!has_run_to_end) throw Cancelled();
}

}  // namespace

void run_test_body(const TestOptions& options, const Callback<Task<>(TestScope&)>& body,
                   std::source_location where) {
  run_and_judge(options, nullptr, body, where);
}

void run_test_under(Schedule& schedule, const TestOptions& options,
                    const Callback<Task<>(TestScope&)>& body, std::source_location where) {
  run_and_judge(options, &schedule, body, where);
}

}  // namespace detail

TestScope::TestScope(Scope& scope, Scope& background, detail::VirtualLoop& loop) noexcept
    : Scope(node_of(scope.job())), background_(background), loop_(loop) {}

std::chrono::nanoseconds TestScope::elapsed() const noexcept {
  return loop_.now().time_since_epoch();
}

void TestScope::run_current() {
  const detail::ClockControl control(loop_);
  loop_.run_current();
}

void TestScope::advance_time_by(Duration length) {
  const detail::ClockControl control(loop_);
  loop_.advance_time_by(length);
}

void TestScope::advance_until_idle() {
  const detail::ClockControl control(loop_);
  loop_.advance_until_idle();
}

Dispatcher TestScope::dispatcher() const { return loop_.dispatcher(); }

Dispatcher TestScope::unconfined_dispatcher() const { return loop_.unconfined_dispatcher(); }

void TestScope::may_cancel(const Job& job) {
  if (detail::Schedule* schedule = loop_.schedule()) schedule->may_cancel(job);
}

}  // namespace galpi
