// only: Clang 19
// The mistakes for which the language gives a library no hook, in the words that docs/errors.md
// quotes.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <galpi/channel/channel.hpp>
#include <galpi/flow/sources.hpp>
#include <galpi/sync/mutex.hpp>
#include <galpi/test.hpp>
#include <galpi/time/delay.hpp>

using namespace galpi;
using namespace std::chrono_literals;

Task<int> number();
Task<> work();

// error: cannot be used in a function with a deduced return type
void lambda_no_type(Scope& scope) {
  scope.launch([&] { co_await delay(1s); });
}

// error: this function cannot be a coroutine
void await_in_void() { co_await delay(1s); }

// error: this function cannot be a coroutine
Flow<int> flow_as_coroutine() { co_yield 1; }

// error: this function cannot be a coroutine
Deferred<int> deferred_as_coroutine() { co_return 1; }

// error: no viable conversion from returned value of type 'int' to function return type
Task<int> return_in_task() {
  co_await delay(1s);
  return 1;
}

// error: no member named 'return_value'
Task<> co_return_value_in_void() { co_return 1; }

// error: no member named 'return_value'
Generator<int> generator_return() {
  co_yield 1;
  co_return 2;
}

// error: no member named 'return_void'
Task<int> co_return_nothing() { co_return; }

// error: no matching member function for call to 'await_transform'
Task<> test_await_advance(TestScope& test) { co_await test.advance_time_by(1s); }

// error: no viable conversion from 'Receive<
void receive_no_await(Channel<int> channel) { int x = channel.receive(); }

// error: no viable conversion from 'detail::Await<
void await_no_co_await(Deferred<int> deferred) { int x = deferred.await(); }

// error: no matching function for call to 'delay'
Task<> delay_int() { co_await delay(100); }

// error: no viable conversion from 'int' to 'Duration'
void test_advance_int(TestScope& test) { test.advance_time_by(100); }

// error: calling a protected constructor of class
void scope_by_value() {
  run_blocking([](Scope scope) -> Task<> { co_return; });
}

// error: use of undeclared identifier 'launch'
void free_launch() { launch(work()); }

// error: no viable conversion from 'Job' to 'Deferred<int>'
void launch_as_deferred(Scope& scope) { Deferred<int> deferred = scope.launch(number()); }

// error: is ambiguous
void stop(int id);
void stop(std::optional<Job> job);
void overloaded_on_value(Deferred<int> deferred) { stop(deferred); }

// error: no matching function for call to 'construct_at'
void push_task(std::vector<Task<int>>& values) {
  Task<int> a = number();
  values.push_back(a);
}

// error: no matching function for call to 'construct_at'
class Orchard {
  std::vector<std::unique_ptr<int>> trees_;
};
Task<> hidden_tree(Deferred<Orchard> deferred) { co_await deferred.await(); }

// error: call to implicitly-deleted copy constructor of
void mutex_copy(Scope& scope, Mutex& mutex) {
  scope.launch([mutex]() mutable -> Task<> { auto guard = co_await mutex.lock(); });
}

// error: no member named 'send'
Task<> send_on_receiver(ReceiveChannel<int> channel) { co_await channel.send(1); }

// error: cannot initialize a parameter of type 'int'
Task<> emit_wrong(FlowCollector<int>& out) { co_await out.emit("x"); }

// error: to function return type 'Flow<std::string>'
Flow<std::string> flow_wrong_element() { return flow_of(1, 2); }
