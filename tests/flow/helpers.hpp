#pragma once

#include <gmock/gmock.h>

#include <chrono>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <galpi/galpi.hpp>
#include <galpi/test.hpp>

#include "support/error_reports.hpp"
#include "support/event_log.hpp"
#include "support/live_counter.hpp"
#include "support/places.hpp"

namespace galpi::flow_tests {

using namespace std::chrono_literals;
using namespace testing_support;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Ints = std::vector<int>;
using Out = FlowCollector<int>&;

/// Emits each element at its time, in milliseconds from the start, and completes at `end`.
inline Flow<int> timeline(std::vector<std::pair<int, int>> times_and_elements, int end = 0) {
  return flow<int>([events = std::move(times_and_elements), end](Out out) -> Task<> {
    int now = 0;
    for (const auto& [time, element] : events) {
      co_await delay(std::chrono::milliseconds(time - std::exchange(now, time)));
      co_await out.emit(element);
    }
    co_await delay(std::chrono::milliseconds(end - now));
  });
}

/// 1, 2, 3 and so on. It logs "unwound" when it is stopped.
inline Flow<int> endless(EventLog& log) {
  return flow<int>([&log](Out out) -> Task<> {
    const auto guard = log.on_exit("unwound");
    for (int next = 1;; ++next) co_await out.emit(next);
  });
}

/// Emits 1, and throws "broken".
inline Flow<int> breaking() {
  return flow<int>([](Out out) -> Task<> {
    co_await out.emit(1);
    throw std::runtime_error("broken");
  });
}

/// Emits 1, and ends as cancelled `after` that long.
inline Flow<int> cut_short(Duration after) {
  return flow<int>([after](Out out) -> Task<> {
    co_await out.emit(1);
    co_await delay(after);
    co_await unwind();
  });
}

/// The elements and the ending, as in "1 2 completed", "1 cancelled" or "1 <the error's message>".
/// With `clock`, each has its time, as in "1@10".
inline Task<std::string> story_of(Flow<int> source, const TestScope* clock = nullptr) {
  const auto at = [clock] { return clock ? '@' + std::to_string(clock->elapsed() / 1ms) : ""; };
  std::string story;
  const Result<> outcome = co_await outcome_of(
      source | flows::collect([&](int element) { story += std::to_string(element) + at() + ' '; }));
  if (outcome.is_failure()) co_return story + without_places(message_of(outcome.error())) + at();
  co_return story + (outcome.is_success() ? "completed" : "cancelled") + at();
}

inline std::string story(const Flow<int>& source) {
  std::string told;
  run_test([&]() -> Task<> { told = co_await story_of(source); });
  return told;
}

inline std::string timed_story(const Flow<int>& source) {
  std::string told;
  run_test([&](TestScope& test) -> Task<> { told = co_await story_of(source, &test); });
  return told;
}

/// Runs `task` in virtual time.
template <class T>
T result_of(Task<T> task) {
  std::optional<T> result;
  run_test([&]() -> Task<> { result.emplace(co_await task); });
  return std::move(*result);
}

}  // namespace galpi::flow_tests
