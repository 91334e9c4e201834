// JavaScript's event loop becomes a dispatcher, in WebAssembly without threads. Nothing may block
// there, so main() only launches the work and returns.

#include <emscripten/em_js.h>
#include <emscripten/eventloop.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <optional>
#include <string>
#include <utility>

#include <galpi/galpi.hpp>

using namespace galpi;
using namespace std::chrono_literals;

// clang-format off
EM_JS(void, say_from_javascript_soon, (const char* what), {
  const text = UTF8ToString(what);
  Module.hasSpoken = false;
  setTimeout(() => { out("JavaScript: " + text); Module.hasSpoken = true; }, 0);
})
EM_JS(bool, has_javascript_spoken, (), { return Module.hasSpoken; })
// clang-format on

namespace {

/// Runs coroutines and their timers in turns, each of which is one call of setTimeout.
class JavaScriptLoop final : public Executor, private TimerQueue {
 public:
  void dispatch(Runnable& runnable, DispatchReason /*reason*/) noexcept override {
    queue_.push(runnable);
    if (queue_.size() == 1) plan_next_turn();
  }

  [[nodiscard]] TimerQueue& timers() override { return *this; }

  // A blocking call would otherwise wait for a turn that cannot come.
  [[nodiscard]] bool needs_calling_thread() const noexcept override { return true; }

 private:
  void on_earlier_deadline() override { plan_next_turn(); }

  /// With nothing to wait for it sets no timeout, so Node.js can exit.
  void plan_next_turn() noexcept {
    if (timeout_) emscripten_clear_timeout(*std::exchange(timeout_, std::nullopt));
    const Instant due = queue_.empty() ? next_deadline() : now();
    if (due == Instant::max()) return;
    // A wait of more than 24 days would overflow setTimeout.
    const auto wait = std::clamp<Instant::duration>(due - now(), 0s, 24h);
    timeout_ = emscripten_set_timeout(
        [](void* self) { static_cast<JavaScriptLoop*>(self)->take_turn(); },
        static_cast<double>(std::chrono::ceil<std::chrono::milliseconds>(wait).count()), this);
  }

  /// What is dispatched meanwhile waits for the next turn, behind JavaScript's own events.
  void take_turn() noexcept {
    timeout_.reset();
    const Instant time = now();
    while (fire_next(time)) continue;
    RunQueue turn;
    turn.take_all(queue_);
    while (Runnable* const runnable = turn.pop()) runnable->run();
    plan_next_turn();
  }

  RunQueue queue_;
  std::optional<int> timeout_;
};

void say(const std::string& what) { std::cout << "C++: " << what << std::endl; }

Task<> count_to_three(SendChannel<int> numbers) {
  for (int number = 1; number <= 3; ++number) {
    co_await delay(5ms);
    co_await numbers.send(number);
  }
  numbers.close();
}

Task<> application(Scope& scope) {
  say("started");
  say_from_javascript_soon("a timer fires during the delay");
  co_await delay(20ms);
  say("after the delay");

  say_from_javascript_soon("a timer fires between two yields");
  while (!has_javascript_spoken()) co_await yield();
  say("after the busy loop");

  const Channel<int> numbers;
  scope.launch(count_to_three(numbers));
  while (const auto number = co_await numbers.next()) say("received " + std::to_string(*number));

  say_from_javascript_soon("a timer fires before the timeout");
  const bool in_time = co_await with_timeout_or_null(20ms, []() -> Task<> { co_await delay(1h); });
  if (!in_time) say("timed out");
}

}  // namespace

int main() {
  // These outlive main(), since Emscripten runs no destructors when it returns.
  static const MainBinding binding(make_dispatcher<JavaScriptLoop>());
  static CoroutineScope page(dispatchers::main());
  page.launch(application).invoke_on_completion([](const Result<>& /*outcome*/) {
    say("finished");
  });
  say("main returns");
}
