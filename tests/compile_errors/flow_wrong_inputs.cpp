// Operators that join or watch flows say what they need.

#include <vector>

#include <galpi/flow/combine.hpp>
#include <galpi/flow/merge.hpp>
#include <galpi/flow/shared_flow.hpp>
#include <galpi/flow/sharing_started.hpp>
#include <galpi/flow/timing.hpp>

using namespace galpi;

void callable_is_missing(const Flow<int>& numbers) {
  // error: combine and combine_transform need flows, and then one callable
  auto sums = combine(numbers, numbers, numbers);
}

void callable_takes_elements_one_by_one(const std::vector<Flow<int>>& inputs) {
  // error: for a range of flows a const std::vector<element>&
  auto sums = combine(inputs, [](int left, int right) { return left + right; });
}

void not_hot(const Flow<int>& numbers) {
  // error: For any other flow, use flows::on_start
  auto greeted = numbers | flows::on_subscription([] {});
}

void time_has_no_unit(const Flow<int>& numbers) {
  // error: flows::debounce needs a duration, or a plain callable
  auto calm = numbers | flows::debounce([](int number) { return number; });
}

void elements_are_no_flows(const Flow<int>& numbers) {
  // error: flows::flatten_merge needs a flow of flows
  auto flat = numbers | flows::flatten_merge();
}

void policy_gives_no_commands() {
  const auto is_wanted = [](const StateFlow<std::size_t>& count) {
    return count | flows::map([](std::size_t number) { return number > 0; });
  };
  // error: that gives a flow of SharingCommand
  const SharingStarted started = is_wanted;
}
