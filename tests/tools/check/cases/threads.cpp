// A line must get the findings that its `finds:` mark names, and any other line none.

#include <unistd.h>

#include <condition_variable>
#include <future>
#include <iostream>
#include <latch>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include <galpi/galpi.hpp>

using namespace galpi;
using namespace std::chrono_literals;

Task<> work();
bool ready();
std::mutex mutex;
std::mutex other;
std::shared_mutex shared;

// ---- Locks ----

Task<> guards() {
  { const std::lock_guard lock(mutex); co_await work(); }  // finds: held-lock
  { std::unique_lock<std::mutex> lock{mutex}; co_await work(); }  // finds: held-lock
  { const std::scoped_lock lock(mutex, other); if (ready()) co_await work(); }  // finds: held-lock
  { auto lock = std::shared_lock(shared); co_await work(); }  // finds: held-lock
  if (std::lock_guard lock(mutex); ready()) co_await work();  // finds: held-lock
  { const std::lock_guard lock(mutex); }
  co_await work();
  std::unique_lock lock(mutex, std::defer_lock);
  co_await work();
  lock.lock();
  lock.unlock();
  co_await work();
  lock.lock();
  if (ready()) lock.unlock();
  co_await work();  // finds: held-lock
  if (lock.owns_lock()) lock.unlock();
  co_await work();
}

Task<> loops() {
  std::unique_lock lock(mutex);
  while (!ready()) {
    lock.unlock();
    co_await work();
    lock.lock();
  }
  lock.unlock();
  for (int i = 0; i < 3; ++i) {
    co_await work();  // finds: held-lock
    lock.lock();
  }
}

Task<> manual() {
  mutex.lock();
  if (ready()) {
    mutex.unlock();
    co_await work();
    co_return;
  }
  co_await work();  // finds: held-lock
  mutex.unlock();
  co_await work();
  while (!mutex.try_lock()) co_await work();
  co_await work();  // finds: held-lock
  { const std::lock_guard adopted(mutex, std::adopt_lock); }
  co_await work();
  shared.lock_shared();
  co_await work();  // finds: held-lock
  shared.unlock_shared();
}

Task<> suspending_lock(Mutex& gate) {
  auto guard = co_await gate.lock();
  co_await work();
}

Generator<int> yields_locked() { const std::lock_guard lock(mutex); co_yield 1; }  // finds: held-lock

template <class T>
Task<> never_instantiated(T& thing) {
  const std::lock_guard lock(thing.mutex);
  co_await thing.work();  // finds: held-lock
}

// ---- Blocking calls ----

void nap() { std::this_thread::sleep_for(1s); }
Task<> only_on_io() { nap(); co_return; }
Task<> sometimes_on_io() { nap(); co_return; }  // finds: blocking-call
Generator<int> slow_numbers() { nap(); co_yield 1; }

Task<> blocking(Scope& scope, std::future<int>& future, std::future<int>& polled, std::thread& thread,
                std::latch& latch, Job job, Dispatcher given) {
  std::this_thread::sleep_for(1s);  // finds: blocking-call
  usleep(1);  // finds: blocking-call
  int n = future.get();  // finds: blocking-call
  future.wait();  // finds: blocking-call
  thread.join();  // finds: blocking-call
  latch.wait();  // finds: blocking-call
  job.join_blocking();  // finds: blocking-call
  run_blocking(work());  // finds: blocking-call
  std::cin >> n;  // finds: blocking-call
  nap();  // finds: blocking-call
  scope.launch([] { sleep(1); });  // finds: blocking-call
  co_await with_context(dispatchers::cpu(), []() -> Task<> { sleep(1); co_return; });  // finds: blocking-call
  co_await with_context(CoroutineName("x"), [] { sleep(1); });  // finds: blocking-call
  co_await sometimes_on_io();

  co_await job.join();
  std::thread([] { nap(); }).detach();
  while (polled.wait_for(0s) != std::future_status::ready) co_await yield();
  n = polled.get();
  co_await run_interruptible([](std::stop_token) { nap(); });
  co_await with_context(dispatchers::io(), [] { nap(); });
  co_await with_context(dispatchers::io(), []() -> Task<> {
    nap();
    co_await with_timeout(1s, []() -> Task<> { nap(); co_return; });
    co_await with_context(dispatchers::cpu(), [] { nap(); });  // finds: blocking-call
  });
  co_await with_context(dispatchers::io(), only_on_io());
  co_await with_context(dispatchers::io(), sometimes_on_io());
  const auto disk = dispatchers::io().limited_parallelism(2);
  const auto body = []() -> Task<> { nap(); co_return; };
  scope.launch(disk + CoroutineName("disk"), body);
  scope.launch(given, [] { nap(); });
  auto slow = flow<int>([](FlowCollector<int>& out) -> Task<> { nap(); co_await out.emit(1); }) |
              flows::flow_on(dispatchers::io());
}

// ---- Cleanup in catch (...) ----

struct Connection {
  void close();
  void give_back();
};
void log_failure();

Task<> handlers(Connection& connection, int& active, bool& busy) {
  try { co_await work(); } catch (...) { connection.give_back(); throw; }  // finds: catch-cleanup
  try { co_await work(); } catch (...) { connection.close(); }  // finds: catch-cleanup
  try { co_await work(); } catch (...) { --active; throw; }  // finds: catch-cleanup
  try { co_await work(); } catch (...) { busy = false; throw; }  // finds: catch-cleanup
  {
    std::exception_ptr error;
    try { co_await work(); } catch (...) { error = std::current_exception(); }  // finds: catch-cleanup
    connection.close();
    if (error) std::rethrow_exception(error);
  }
  try { ready(); } catch (...) { connection.close(); throw; }
  try { co_await work(); } catch (const std::exception&) { connection.close(); }
  try { co_await work(); } catch (...) { log_failure(); throw; }
  try { co_await work(); } catch (...) { std::cerr << "failed\n"; throw; }
  try { co_await work(); } catch (...) { throw std::runtime_error("wrapped"); }
  try { co_await work(); } catch (...) { active = -1; }
  try { co_await work(); } catch (...) { if (++active == 3) throw; }
}

Generator<int> not_a_task(Connection& connection) {
  try { co_yield 1; } catch (...) { connection.close(); throw; }
}

// ---- Suppression ----

Task<> suppressed() {
  sleep(1);  // galpi-check: ignore(blocking-call)
  sleep(2);  // finds: blocking-call
  // galpi-check: ignore
  sleep(3);
  sleep(4);  /* galpi-check: ignore(dangling) */  // finds: blocking-call
  sleep(sizeof("// galpi-check: ignore"));  // finds: blocking-call
  co_return;
}
