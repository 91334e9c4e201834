#pragma once

// A call of each public function whose return type is deduced; the check names any that has none.
// Add one for each branch that gives another type, too. Nothing here is run. The reference shows
// these calls, so the names of the arguments say their types.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "facts.hpp"

using namespace galpi;
using namespace std::chrono_literals;
using std::string;

Task<int> int_task();
Task<> void_task();
std::vector<Task<int>> int_tasks();
std::vector<Task<>> void_tasks();
AsyncGenerator<int> async_int_generator();
Generator<int> int_generator();

int make_int();
string make_string();
void do_nothing();
bool is_ready();
bool is_even(int);
void use_int(int);
int add(int, int);
string int_to_string(int);
Task<string> int_to_string_task(int);
std::optional<string> int_to_optional_string(int);
Flow<string> int_to_string_flow(int);
Duration int_to_duration(int);
string append_int(string, int);
string join_strings(string, string);
string ints_to_string(const std::vector<int>&);
string pair_to_string(int, double);

extern Scope& scope;
extern Context context;
extern Instant deadline;
extern Job job;
extern Deferred<int> deferred_int;
extern Deferred<string> deferred_string;
extern Deferred<void> deferred_void;
extern Channel<int> int_channel;
extern ReceiveChannel<int> int_receiver;
extern std::vector<int> int_vector;
extern Flow<int> ints;
extern Flow<double> doubles;

// Builders and scopes.
Task<int> scoped_int_body(Scope&);
extern Task<int> (*int_callable)();
extern CoroutineScope owned_scope;
extern KeptBody<decltype(int_channel.receive())> kept_int_receive;
SAMPLE(scope.async(int_task()));
SAMPLE(scope.async(context, int_task()));
SAMPLE(scope.async(CoroutineStart::lazy, int_task()));
SAMPLE(scope.async(int_to_string_task, 1));
SAMPLE(scope.async(context, int_to_string_task, 1));
SAMPLE(coroutine_scope(scoped_int_body));
SAMPLE(coroutine_scope(int_channel.receive()));
SAMPLE(supervisor_scope(scoped_int_body));
SAMPLE(supervisor_scope(int_channel.receive()));
SAMPLE(with_context(context, int_task()));
SAMPLE(with_context(context, int_channel.receive()));
SAMPLE(non_cancellable(int_task()));
SAMPLE(non_cancellable(int_channel.receive()));
SAMPLE(owned_scope.cancel_and_join());
SAMPLE(owned_scope.cancel_and_join("reason"));
SAMPLE(body_task(int_callable));
SAMPLE(body_task(int_callable, scope));
SAMPLE(kept_int_receive.start(scope));

// Jobs and cancellation.
extern Result<int> int_result;
int interruptible_int(stop_token);
SAMPLE(job.join());
SAMPLE(job.cancel_and_join());
SAMPLE(job.cancel_and_join("reason"));
SAMPLE(deferred_int.await());
SAMPLE(deferred_void.await());
SAMPLE(deferred_int.take());
SAMPLE(current_context());
SAMPLE(current_job());
SAMPLE(current_scope());
SAMPLE(yield());
SAMPLE(ensure_active());
SAMPLE(await_cancellation());
SAMPLE(unwind());
SAMPLE(outcome_of(int_task()));
SAMPLE(unwrap(int_result));
SAMPLE(run_interruptible(interruptible_int));
SAMPLE(run_interruptible(context, interruptible_int));

// Callbacks, and other libraries' coroutines.
void start_int_call(Continuation<int>);
void start_cancellable_int_call(CancellableContinuation<int>);
SAMPLE(suspend_coroutine<int>(start_int_call));
SAMPLE(suspend_cancellable_coroutine<int>(start_cancellable_int_call));
SAMPLE(as_awaitable(int_task()));
SAMPLE(as_awaitable(context, int_task()));
SAMPLE(as_awaitable(context, deferred_int));
SAMPLE(async_int_generator().next());

// Several at once.
extern std::tuple<Deferred<int>, Deferred<string>> deferred_int_and_string;
extern std::vector<Deferred<int>> deferred_ints;
SAMPLE(await_all(deferred_int, deferred_string));
SAMPLE(await_all(deferred_int_and_string));
SAMPLE(await_all(deferred_ints));
SAMPLE(when_all(int_task(), void_task()));
SAMPLE(when_all(int_task(), int_channel.receive()));
SAMPLE(when_all(int_tasks()));
SAMPLE(when_all(void_tasks()));
SAMPLE(race(int_task(), int_task()));
SAMPLE(race(int_task(), int_channel.receive()));
SAMPLE(race(int_tasks()));
SAMPLE(parallel_for(int_vector, use_int));
SAMPLE(parallel_reduce(int_vector, string(), int_to_string, join_strings));
SAMPLE(map_concurrent(int_vector, 4, int_to_string_task));
SAMPLE(map_concurrent(int_vector, 4, use_int));

// Time.
SAMPLE(current_time());
SAMPLE(current_deadline());
SAMPLE(delay(1s));
SAMPLE(delay_until(deadline));
SAMPLE(with_timeout(1s, int_task()));
SAMPLE(with_timeout(1s, int_channel.receive()));
SAMPLE(with_timeout_or_null(1s, int_task()));
SAMPLE(with_timeout_or_null(1s, void_task()));
SAMPLE(with_timeout_or_null(1s, int_channel.receive()));
SAMPLE(with_deadline(deadline, int_task()));
SAMPLE(with_deadline_or_null(deadline, int_task()));
SAMPLE(with_deadline_or_null(deadline, void_task()));

// Locks, events and services.
extern Mutex mutex;
extern SharedMutex shared_mutex;
extern Semaphore semaphore;
extern Permit guard;
extern ConditionVariable condition;
extern Event event;
extern Latch latch;
extern ResourcePool<string> string_pool;
SAMPLE(mutex.lock());
SAMPLE(shared_mutex.lock());
SAMPLE(shared_mutex.lock_shared());
SAMPLE(semaphore.acquire());
SAMPLE(semaphore.acquire(2));
SAMPLE(condition.wait(guard));
SAMPLE(condition.wait(guard, is_ready));
SAMPLE(event.wait());
SAMPLE(latch.wait());
SAMPLE(latch.arrive_and_wait());
SAMPLE(string_pool.acquire());

// Channels.
SAMPLE(int_channel.send(1));
SAMPLE(int_channel.receive());
SAMPLE(std::move(int_channel).receive());
SAMPLE(int_channel.next());
SAMPLE(std::move(int_channel).next());
SAMPLE(int_channel.receive_catching());
SAMPLE(std::move(int_channel).receive_catching());

// Select.
struct IntClause : Clause {
  Entry enter(Caller caller) override;
  void withdraw() noexcept override;
  int take();
};
IntClause int_clause();
std::vector<SelectCase<string>> string_cases();
string optional_int_to_string(std::optional<int>);
string channel_result_to_string(ChannelResult<int>);
SAMPLE(select(on_timeout(1s, make_string)));
SAMPLE(select(string_cases()));
SAMPLE(select_unbiased(on_timeout(1s, make_string)));
SAMPLE(select_unbiased(string_cases()));
SAMPLE(on_receive(int_channel, int_to_string));
SAMPLE(on_receive(int_channel, int_to_string_task));
SAMPLE(on_next(int_channel, optional_int_to_string));
SAMPLE(on_receive_catching(int_channel, channel_result_to_string));
SAMPLE(on_send(int_channel, 1, make_string));
SAMPLE(on_join(job, make_string));
SAMPLE(on_await(deferred_int, int_to_string));
SAMPLE(on_timeout(1s, make_string));
SAMPLE(on_wait(event, make_string));
SAMPLE(on_wait(latch, make_string));
SAMPLE(on_clause(int_clause(), int_to_string));

// Making flows.
extern FlowCollector<int>& collector;
extern MutableSharedFlow<int> shared_ints;
extern std::vector<Flow<int>> int_flows;
Task<> emit_ints(FlowCollector<int>&);
Task<> emit_for_pair(FlowCollector<string>&, int, double);
Task<> emit_for_ints(FlowCollector<string>&, const std::vector<int>&);
SAMPLE(flow<int>(emit_ints));
SAMPLE(collector.emit(1));
SAMPLE(shared_ints.emit(1));
SAMPLE(flow_of(1, 2, 3));
SAMPLE(flow_of<int>());
SAMPLE(as_flow(int_vector));
SAMPLE(as_flow(int_generator()));
SAMPLE(as_flow(async_int_generator()));
SAMPLE(as_flow(int_channel));
SAMPLE(as_flow(int_receiver));
SAMPLE(combine(ints, doubles, pair_to_string));
SAMPLE(combine(int_flows, ints_to_string));
SAMPLE(combine_transform<string>(ints, doubles, emit_for_pair));
SAMPLE(combine_transform<string>(int_flows, emit_for_ints));

// Flow operators.
extern Flow<std::optional<int>> optional_ints;
extern Flow<Flow<int>> flow_of_int_flows;
Task<> emit_for_int(FlowCollector<string>&, int);
Task<bool> emit_and_go_on(FlowCollector<string>&, int);
void use_outcome(const Result<>&);
void use_error(std::exception_ptr);
bool should_retry(std::exception_ptr, std::size_t);
SAMPLE(ints | flows::map(int_to_string));
SAMPLE(ints | flows::map(int_to_string_task));
SAMPLE(ints | flows::map_concurrent(4, int_to_string_task));
SAMPLE(ints | flows::map_latest(int_to_string_task));
SAMPLE(ints | flows::map_not_null(int_to_optional_string));
SAMPLE(ints | flows::transform<string>(emit_for_int));
SAMPLE(ints | flows::transform_latest<string>(emit_for_int));
SAMPLE(ints | flows::transform_while<string>(emit_and_go_on));
SAMPLE(ints | flows::with_index());
SAMPLE(ints | flows::chunked(8));
SAMPLE(ints | flows::chunked(8, 1s));
SAMPLE(ints | flows::scan(string(), append_int));
SAMPLE(ints | flows::running_fold(string(), append_int));
SAMPLE(ints | flows::running_reduce(add));
SAMPLE(ints | flows::filter(is_even));
SAMPLE(ints | flows::filter_not(is_even));
SAMPLE(optional_ints | flows::filter_not_null());
SAMPLE(ints | flows::distinct_until_changed());
SAMPLE(ints | flows::distinct_until_changed_by(int_to_string));
SAMPLE(ints | flows::drop(1));
SAMPLE(ints | flows::drop_while(is_even));
SAMPLE(ints | flows::take(1));
SAMPLE(ints | flows::take_while(is_even));
SAMPLE(ints | flows::flat_map_concat(int_to_string_flow));
SAMPLE(ints | flows::flat_map_latest(int_to_string_flow));
SAMPLE(ints | flows::flat_map_merge(int_to_string_flow));
SAMPLE(ints | flows::flat_map_merge(4, int_to_string_flow));
SAMPLE(flow_of_int_flows | flows::flatten_concat());
SAMPLE(flow_of_int_flows | flows::flatten_merge());
SAMPLE(ints | flows::merge(ints));
SAMPLE(ints | flows::zip(doubles, pair_to_string));
SAMPLE(ints | flows::combine(doubles, pair_to_string));
SAMPLE(ints | flows::combine_transform<string>(doubles, emit_for_pair));
SAMPLE(ints | flows::buffer());
SAMPLE(ints | flows::conflate());
SAMPLE(ints | flows::flow_on(context));
SAMPLE(shared_ints | flows::flow_on(context));
SAMPLE(ints | flows::debounce(1s));
SAMPLE(ints | flows::debounce(int_to_duration));
SAMPLE(ints | flows::sample(1s));
SAMPLE(ints | flows::timeout(1s));
SAMPLE(ints | flows::on_each(use_int));
SAMPLE(ints | flows::on_start(do_nothing));
SAMPLE(ints | flows::on_empty(do_nothing));
SAMPLE(ints | flows::on_completion(use_outcome));
SAMPLE(shared_ints | flows::on_subscription(do_nothing));
SAMPLE(ints | flows::catch_error(use_error));
SAMPLE(ints | flows::retry(3));
SAMPLE(ints | flows::retry_when(should_retry));

// Terminals.
extern SharingStarted started;
extern Flow<std::pair<int, string>> int_string_pairs;
void use_index_and_int(std::size_t, int);
SAMPLE(ints | flows::collect(use_int));
SAMPLE(ints | flows::collect_indexed(use_index_and_int));
SAMPLE(ints | flows::collect_latest(use_int));
SAMPLE(ints | flows::fold(string(), append_int));
SAMPLE(ints | flows::reduce(add));
SAMPLE(ints | flows::count());
SAMPLE(ints | flows::count(is_even));
SAMPLE(ints | flows::first());
SAMPLE(ints | flows::first_or_null());
SAMPLE(ints | flows::last());
SAMPLE(ints | flows::last_or_null());
SAMPLE(ints | flows::single());
SAMPLE(ints | flows::single_or_null());
SAMPLE(ints | flows::any(is_even));
SAMPLE(ints | flows::all(is_even));
SAMPLE(ints | flows::none(is_even));
SAMPLE(ints | flows::to_vector());
SAMPLE(ints | flows::to<std::set<int>>());
SAMPLE(ints | flows::to<std::set>());
SAMPLE(int_string_pairs | flows::to<std::map>());
SAMPLE(ints | flows::to_generator());
SAMPLE(ints | flows::launch_in(scope));
SAMPLE(ints | flows::produce_in(scope));
SAMPLE(ints | flows::share_in(scope, started));
SAMPLE(ints | flows::state_in(scope));
SAMPLE(ints | flows::state_in(scope, started, 0));

// Fibers, Asio and the JVM.
extern boost::asio::any_io_executor executor;
struct Widget {};
int int_from_java(JNIEnv*);
SAMPLE(in_fiber(make_int));
SAMPLE(in_fiber(FiberOptions{}, make_int));
SAMPLE(this_fiber::await(int_task()));
SAMPLE(this_fiber::on_thread_stack(make_int));
SAMPLE(async_run(executor, int_task(), use_task));
SAMPLE(async_run(executor, context, int_task(), use_task));
SAMPLE(with_jni(int_from_java));
SAMPLE(native_method<add>("add"));
SAMPLE(native_method<int_task, dispatchers::io>("count"));
SAMPLE(native_constructor<Widget>("create"));
