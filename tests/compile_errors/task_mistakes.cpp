// Mistakes with a Task, a Deferred, a generator or co_await itself.

#include <future>
#include <string>
#include <vector>

#include <galpi/core/async_generator.hpp>
#include <galpi/core/generator.hpp>
#include <galpi/job/await_all.hpp>
#include <galpi/job/cancellable_continuation.hpp>
#include <galpi/job/scope.hpp>
#include <galpi/sync/event.hpp>
#include <galpi/sync/mutex.hpp>
#include <galpi/time/delay.hpp>

using namespace galpi;
using namespace std::chrono_literals;

Task<int> number();
Task<> work();
void use(int value);

// error: write `co_return co_await task`
Task<int> co_return_task() { co_return number(); }

// error: co_return needs a value that fits the Task
Task<int> co_return_wrong() { co_return std::string("x"); }

// error: Return an AsyncGenerator<T>
Task<int> yield_in_task() { co_yield 1; }

// error: a Generator cannot co_await. Return an AsyncGenerator<T>
Generator<int> generator_await() {
  co_await delay(1s);
  co_yield 1;
}

// error: Write `while (auto element = co_await source.next())`
Task<> async_generator_for(AsyncGenerator<int> generator) {
  for (int x : generator) use(x);
  co_return;
}

// error: write `co_await delay(length)`
Task<> await_duration() { co_await 1s; }

// error: Call it, as in `co_await work()`
Task<> await_function() { co_await work; }

// error: write `co_await coroutine_scope(lambda)`
Task<> await_lambda() {
  co_await [&]() -> Task<> { co_return; };
}

// error: `co_await with_context(dispatchers::io(),
Task<> await_future(std::future<int> future) { co_await future; }

// error: write `co_await when_all(tasks)`
Task<> await_vector(std::vector<Task<int>> values) { co_await values; }

// error: launch them inside `co_await coroutine_scope(body)`
Task<> await_scope(Scope& scope) { co_await scope; }

// error: write `co_await deferred.await()`
Task<> await_deferred(Deferred<int> deferred) { co_await deferred; }

// error: write `co_await job.join()`
Task<> await_job(Job job) { co_await job; }

// error: write `co_await generator.next()`
Task<> await_generator(AsyncGenerator<int> generator) { co_await generator; }

// error: write `auto guard = co_await mutex.lock()`
Task<> await_mutex(Mutex& mutex) { co_await mutex; }

// error: write `auto permit = co_await semaphore.acquire()`
Task<> await_semaphore(Semaphore& slots) { co_await slots; }

// error: write `co_await event.wait()`
Task<> await_event(Event& event) { co_await event; }

// error: pass it on with std::move
void copy_task() {
  Task<int> a = number();
  Task<int> b = a;
}

// error: write co_await before this
void task_as_value() { int x = number(); }

// error: write co_await before this
void task_as_argument() { use(number()); }

// error: write co_await before this
void task_in_sum() { auto x = number() + 1; }

// error: `run_blocking(std::move(task))`
void task_get() { number().get(); }

// error: write `co_await task`
Task<> task_await_member() { co_await number().await(); }

// error: write `co_await deferred.await()`
void deferred_as_value(Deferred<int> deferred) { int x = deferred; }

// error: `run_blocking(deferred.await())`
void deferred_get(Deferred<int> deferred) { int x = deferred.get(); }

// error: For tasks that have not begun, use when_all
Task<> await_all_tasks() { co_await await_all(number(), number()); }

// error: name the result type
Task<int> continuation_no_type() {
  co_return co_await suspend_cancellable_coroutine(
      [](CancellableContinuation<int> k) { k.resume(1); });
}

// error: with no std::lock_guard
Task<> lock_guard(Mutex& mutex) {
  std::lock_guard<Mutex> guard(mutex);
  co_return;
}

// error: at guard.release()
Task<> mutex_unlock(Mutex& mutex) {
  auto guard = co_await mutex.lock();
  mutex.unlock();
}

// error: write co_await before this
void lock_no_await(Mutex& mutex) { Permit guard = mutex.lock(); }
