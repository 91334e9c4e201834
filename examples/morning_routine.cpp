// Four callback APIs that answer from other threads become four suspending calls.

#include <chrono>
#include <functional>
#include <iostream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <galpi/galpi.hpp>

using namespace galpi;
using namespace std::chrono_literals;

// ---- Somebody else's API ----

class Household {
 public:
  using Callback = std::function<void(std::string)>;

  void wake_up(Callback done) { later("woke up at 7", std::move(done)); }
  void eat(Callback done) { later("ate rice and soup", std::move(done)); }
  void prepare(Callback done) { later("packed the bag", std::move(done)); }
  void go_to_school(Callback done) { later("took the bus to school", std::move(done)); }

 private:
  void later(std::string answer, Callback done) {
    threads_.emplace_back([answer = std::move(answer), done = std::move(done)] {
      std::this_thread::sleep_for(50ms);
      done(answer);
    });
  }

  std::vector<std::jthread> threads_;
};

// ---- The same as suspending calls ----

using Chore = void (Household::*)(Household::Callback);

Task<std::string> perform(Household& household, Chore chore) {
  co_return co_await suspend_cancellable_coroutine<std::string>(
      [&](CancellableContinuation<std::string> k) {
        (household.*chore)([k](std::string answer) { k.resume(std::move(answer)); });
      });
}

Task<> morning_routine(Household& household) {
  const std::thread::id home = std::this_thread::get_id();
  const std::string waking = co_await perform(household, &Household::wake_up);
  const std::string meal = co_await perform(household, &Household::eat);
  const std::string bag = co_await perform(household, &Household::prepare);
  const std::string trip = co_await perform(household, &Household::go_to_school);
  std::cout << "I " << waking << ", " << meal << ", " << bag << " and " << trip << ".\n";
  if (std::this_thread::get_id() == home) std::cout << "The routine never left its own thread.\n";
}

int main() {
  Household household;
  run_blocking(morning_routine(household));
}
