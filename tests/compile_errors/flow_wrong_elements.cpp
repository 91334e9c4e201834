// An operator that does not fit the elements says what it needs.

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include <galpi/flow/filter.hpp>
#include <galpi/flow/not_null.hpp>
#include <galpi/flow/terminals.hpp>

using namespace galpi;

void never_null(const Flow<std::string>& words) {
  // error: flows::filter_not_null needs a flow of std::optional or of pointers
  auto present = words | flows::filter_not_null();
  // error: flows::map_not_null needs a callable (element) that gives a std::optional or a pointer
  auto sizes = words | flows::map_not_null([](const std::string& word) { return word.size(); });
}

void key_would_dangle(const Flow<std::string>& words) {
  const auto view = [](const std::string& word) { return std::string_view(word); };
  // error: a std::string, say, rather than a view of one
  auto changes = words | flows::distinct_until_changed_by(view);
}

void tied_key_would_dangle(const Flow<std::pair<int, int>>& points) {
  const auto tied = [](const std::pair<int, int>& at) { return std::tie(at.first, at.second); };
  // error: std::tuple(a, b) rather than std::tie(a, b)
  auto moves = points | flows::distinct_until_changed_by(tied);
}

void total_cannot_be_copied(const Flow<std::unique_ptr<int>>& boxes) {
  // error: flows::running_reduce needs elements that can be copied
  auto totals = boxes | flows::running_reduce([](auto total, auto) { return total; });
}

void no_verdict(const Flow<int>& numbers) {
  const auto pass = [](FlowCollector<int>& out, int number) { return out.emit(number); };
  // error: flows::transform_while<R> needs a callable (FlowCollector<R>&, element) that gives a
  auto passed = numbers | flows::transform_while<int>(pass);
}

void not_nested(const Flow<int>& numbers) {
  // error: flows::flatten_concat needs a flow of flows
  auto flat = numbers | flows::flatten_concat();
}

void no_pairs(const Flow<int>& numbers) {
  // error: For a map, first flows::map each element to a std::pair
  auto task = numbers | flows::to<std::map>();
}
