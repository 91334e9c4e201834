// Every place that takes a plain callback refuses a suspending one. Each gets a type of its own,
// which Clang's message names.
// only: Clang 19

#include <galpi/channel/channel.hpp>
#include <galpi/debug/watchdog.hpp>
#include <galpi/flow/state_flow.hpp>
#include <galpi/job/cancellable_continuation.hpp>
#include <galpi/job/exception_handler.hpp>
#include <galpi/test/explore.hpp>
#include <galpi/time/delay.hpp>

using namespace galpi;

template <class R>
struct Gives {
  R operator()(auto&&... /*arguments*/) const;
};

template <int>
struct Site {};

template <int N>
constexpr Gives<Task<Site<N>>> suspends;

struct Awaiter : std::suspend_always {};

void everywhere(Job job, Channel<int> channel, CancellableContinuation<int> continuation) {
  // error: Site<1>>>': galpi: this callback cannot suspend, so the task, operation or flow that it
  Channel<int>(1, BufferOverflow::suspend, suspends<1>);
  // error: PendingWork<galpi::Task<Site<2>>>
  channel.invoke_on_close(suspends<2>);
  // error: PendingWork<galpi::Task<Site<3>>>
  job.invoke_on_completion(suspends<3>);
  // error: PendingWork<galpi::Task<Site<4>>>
  continuation.invoke_on_cancellation(suspends<4>);
  // error: PendingWork<galpi::Task<Site<5>>>
  continuation.resume(1, suspends<5>);
  // error: PendingWork<galpi::Task<Site<6>>>
  Continuation<int>(Context(), suspends<6>);
  // error: PendingWork<galpi::Task<Site<7>>>
  auto plain = suspend_coroutine<int>(suspends<7>);
  // error: PendingWork<galpi::Task<Site<8>>>
  auto cancellable = suspend_cancellable_coroutine<int>(suspends<8>);
  // error: PendingWork<galpi::Task<Site<9>>>
  CoroutineExceptionHandler handler(suspends<9>);
  // error: PendingWork<galpi::Task<Site<10>>>
  set_unhandled_error_reporter(suspends<10>);
  // error: PendingWork<galpi::Task<Site<11>>>
  call_and_report(suspends<11>);
  // error: PendingWork<galpi::Task<Site<12>>>
  Watchdog watchdog(std::chrono::seconds(1), suspends<12>);
  // error: PendingWork<galpi::Task<Site<13>>>
  ExploreOptions options{.has_failed = suspends<13>};
  // error: MutableStateFlow::update needs a plain callable
  MutableStateFlow<int>(0).update(Gives<Task<int>>());
}

void every_kind(Job job) {
  // error: PendingWork<galpi::detail::Delay>
  job.invoke_on_cancelling([] { return delay(std::chrono::seconds(1)); });
  // error: PendingWork<Awaiter>
  job.invoke_on_cancelling(Gives<Awaiter>());
  // error: PendingWork<galpi::Flow<int>>
  job.invoke_on_cancelling(Gives<Flow<int>>());
}
