// What a builder says to something that is not its body, or not its context.

#include <memory>
#include <string>

#include <galpi/flow/flow.hpp>
#include <galpi/job/as_awaitable.hpp>
#include <galpi/job/try_finally.hpp>
#include <galpi/select/race.hpp>
#include <galpi/test.hpp>
#include <galpi/time/retry.hpp>
#include <galpi/time/timeout.hpp>

using namespace galpi;
using namespace std::chrono_literals;

Task<int> number();
Task<> work();
Task<int> twice(int value);
struct Server {
  Task<> serve();
  Task<> serve_in(Scope& scope);
};

// error: pass `deferred.await()`
Task<> timeout_deferred(Deferred<int> deferred) { co_await with_timeout(1s, deferred); }

// error: pass `job.join()`
Task<> timeout_job(Job job) { co_await with_timeout_or_null(1s, job); }

// error: pass `job.join()`
void lazy_job(Scope& scope, Job job) { scope.launch(CoroutineStart::lazy, job); }

// error: pass `deferred.await()` or `job.join()`
Task<> race_deferred(Deferred<int> a, Deferred<int> b) { co_await race(a, b); }

// error: all the bodies of a race must give the same type
Task<> race_types() { co_await race(number(), work()); }

// error: End it with `| flows::collect()`, or use `| flows::launch_in(scope)`
void launch_flow(Scope& scope, Flow<int> numbers) { scope.launch(numbers); }

// error: End it with `| flows::collect()`
void awaitable_flow(Flow<int> numbers) { auto awaitable = as_awaitable(numbers); }

// error: End a flow in a terminal
Task<> finally_flow(Flow<int> numbers) { co_await try_finally(numbers, work()); }

// error: the parameter of a body is Scope&
void scope_copied(Scope& scope) {
  scope.launch([](Scope /*inner*/) {});
}

// error: the parameter of a body is Scope&
void scope_pointer() {
  run_blocking([](Scope* scope) -> Task<> { co_return; });
}

// error: the parameter of a body is Scope&
void scope_owned(Scope& scope) {
  scope.launch([](CoroutineScope& /*inner*/) {});
}

// error: Take it as `Scope&`
void scope_const() {
  run_blocking([](const Scope& scope) -> Task<> {
    scope.launch(work());
    co_return;
  });
}

// error: capture it by reference
void scope_captured_by_copy(Scope& scope) {
  scope.launch([=]() -> Task<> {
    scope.launch(work());
    co_return;
  });
}

// error: declare a CoroutineScope
void scope_constructed() {
  Scope scope;
  scope.launch(work());
}

// error: Write `[this] { return member(); }`
void member_pointer(Scope& scope) { scope.launch(&Server::serve); }

// error: Write `[this] { return member(); }`
void member_pointer_with_scope(Scope& scope) { scope.launch(&Server::serve_in); }

// error: Write `[=] { return function(arguments); }`
void body_needs_args(Scope& scope) { scope.launch(twice); }

// error: Write `[=] { return function(arguments); }`
void run_blocking_args() { run_blocking(twice, 1); }

// error: with std::ref for a T&
Task<> count(int& total);
void reference_argument(Scope& scope, int total) { scope.launch(count, total); }

// error: Pass it with std::move, or lend it with std::ref
Task<> keep(std::unique_ptr<int> kept);
void uncopyable_argument(Scope& scope, std::unique_ptr<int> pointer) {
  scope.launch(keep, pointer);
}

// error: To call a plain function in the job, write
int compute();
void body_is_value(Scope& scope) { auto deferred = scope.async(compute()); }

// error: this one cannot be copied. Pass it with std::move
void run_blocking_named() {
  Task<int> task = number();
  run_blocking(task);
}

// error: this one cannot be copied. Pass it with std::move
Task<> timeout_named(Task<> task) { co_await with_timeout(1s, task); }

// error: this one cannot be copied. Pass it with std::move
void launch_named(Scope& scope, Task<std::string> task) { scope.launch(task); }

// error: retry needs a callable that makes one
Task<> retry_task() { co_await retry({.attempts = 3}, number()); }

// error: a duration needs its unit
Task<> timeout_int() { co_await with_timeout(100, number()); }

// error: a duration needs its unit. Write `100ms`
Task<> timeout_or_null_int() { co_await with_timeout_or_null(100, number()); }

// error: The body comes after the context or the limit
Task<> timeout_order() { co_await with_timeout(number(), 1s); }

// error: The body comes after the context or the limit
void launch_order(Scope& scope) { scope.launch(work(), dispatchers::io()); }

// error: The body comes after the context or the limit
Task<> context_order() { co_await with_context(work(), dispatchers::io()); }

// error: pass the Dispatcher itself
void dispatcher_address(Scope& scope, Dispatcher dispatcher) { scope.launch(&dispatcher, work()); }

// error: as in `dispatchers::io()`
Task<> dispatcher_uncalled() { co_await with_context(dispatchers::io, work()); }

// error: pass CoroutineName(name)
void context_string(Scope& scope) { scope.launch("name", work()); }

// error: a Job cannot be put in a context
Context job_in_context(const Job& job) { return CoroutineName("orphan") + job; }

// error: write `run_test([](TestScope& test) -> Task<> { ... })`
void test_body() {
  run_test([](TestScope* /*test*/) {});
}
