// Search as you type: wait for a pause, and drop a search that a newer one overtakes.
// It runs in virtual time, so that it prints the same times on every machine.

#include <array>
#include <chrono>
#include <iomanip>
#include <iostream>
#include <string>
#include <utility>

#include <galpi/galpi.hpp>
#include <galpi/test.hpp>

using namespace galpi;
using namespace std::chrono_literals;

void say(const TestScope& clock, const std::string& text) {
  std::cout << std::setw(4) << clock.elapsed() / 1ms << " ms  " << text << '\n';
}

/// The text in the search box, after each key.
Flow<std::string> typed_text(const TestScope& clock) {
  return flow<std::string>([&clock](FlowCollector<std::string>& out) -> Task<> {
    const std::array keys{std::pair(0ms, 'c'), std::pair(80ms, 'o'), std::pair(450ms, 'r'),
                          std::pair(70ms, 'o')};
    std::string text;
    for (const auto& [pause, key] : keys) {
      co_await delay(pause);
      text += key;
      say(clock, "typed " + text);
      co_await out.emit(text);
    }
  });
}

/// A slow service, which gives its matches one by one.
Flow<std::string> search(const TestScope& clock, const std::string& prefix) {
  static constexpr std::array words{"code", "collect", "combine", "corona", "coroutine", "flow"};
  return as_flow(words) | flows::map([](const char* word) { return std::string(word); }) |
         flows::filter([prefix](const std::string& word) { return word.starts_with(prefix); }) |
         flows::on_each([](const std::string& /*word*/) { return delay(130ms); }) |
         flows::on_start([&clock, prefix] { say(clock, "searching for " + prefix); }) |
         flows::on_completion([&clock, prefix](const Result<>& outcome) {
           if (outcome.is_cancelled()) say(clock, "dropped the search for " + prefix);
         });
}

int main() {
  run_test([](TestScope& clock) {
    return typed_text(clock) | flows::debounce(200ms) |
           flows::flat_map_latest([&](const std::string& text) { return search(clock, text); }) |
           flows::collect([&](const std::string& word) { say(clock, "found " + word); });
  });
}
