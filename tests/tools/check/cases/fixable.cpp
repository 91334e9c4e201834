// `galpi check --fix` must turn each line that has a `becomes:` mark into what follows the mark.

#include <thread>

#include <galpi/galpi.hpp>

#include "library.hpp"

using namespace galpi;
using namespace std::chrono_literals;

Task<int> save(int);
void print(int, int, const std::string&);
void subscribe(std::function<void(int)>);
Lazy<std::string> fetch();
Lazy<bool> is_allowed();

Task<> awaits(Mutex& mutex, Job job) {
  save(1);  // becomes: co_await save(1);
  /* 낮잠 */ delay(1s);  // becomes: /* 낮잠 */ co_await delay(1s);
  auto guard = mutex.lock();  // becomes: auto guard = co_await mutex.lock();
  std::this_thread::sleep_for(1ms);  // becomes: co_await galpi::delay(1ms);
  job.join_blocking();  // becomes: co_await job.join();
  co_await suspend_coroutine<int>([](Continuation<int> k) {
    subscribe([&k](int v) { k.resume(v); });  // becomes: subscribe([k](int v) { k.resume(v); });
    subscribe([&](int v) { k.resume(v); });  // becomes: subscribe([&, k](int v) { k.resume(v); });
  });
}

void children(Scope& scope, int n, std::string name) {
  scope.launch([n]() -> Task<> { co_await save(n); }());  // becomes: scope.launch([n]() -> Task<> { co_await save(n); });
  for (int i = 0; i < n; ++i) {
    scope.launch([&] { print(i, n, name); });  // becomes: scope.launch([&, i, n, name] { print(i, n, name); });
  }
}

void written_before(Scope& scope, int n) {
  std::string name;
  for (int i = 0; i < n; ++i) name += "x";
  n = 2;
  scope.launch([&] { print(n, 0, name); });  // becomes: scope.launch([&, name, n] { print(n, 0, name); });
  print(n, 0, name);
}

Lazy<> other_library() {
  if (!is_allowed()) co_return 403;  // becomes: if (!co_await is_allowed()) co_return 403;
  const auto& first = co_await fetch();  // becomes: const auto first = co_await fetch();
  auto &&second = co_await fetch();  // becomes: auto second = co_await fetch();
  co_return use(first + second);
}
