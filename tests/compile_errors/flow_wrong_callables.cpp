// Each mistake is named by its operator.

#include <string>

#include <galpi/flow/filter.hpp>
#include <galpi/flow/sources.hpp>
#include <galpi/flow/state_flow.hpp>
#include <galpi/flow/terminals.hpp>
#include <galpi/flow/transform.hpp>

using namespace galpi;

Task<> wrong_element(const Flow<int>& numbers) {
  // error: flows::map needs a callable (element) that gives a value
  co_await (numbers | flows::map([](const std::string& text) { return text.size(); }) |
            flows::count());
}

void shared_state(const Flow<int>& numbers) {
  // error: flows::filter needs a callable (const element&) that gives a bool and is not mutable
  auto odd = numbers | flows::filter([keep = false](int) mutable { return keep = !keep; });
}

void no_flow(const Flow<int>& numbers) {
  // error: flows::flat_map_concat needs a callable (element) that gives a flow
  auto flat = numbers | flows::flat_map_concat([](int number) { return number; });
}

void no_parameter(const Flow<int>& numbers) {
  // error: flows::collect needs a callable (element)
  auto task = numbers | flows::collect([] {});
}

void wrong_collector() {
  // error: flow<T> needs a callable (FlowCollector<T>&)
  auto numbers = flow<int>([](FlowCollector<long>& out) { return out.emit(1); });
}

struct Incomparable {};

// error: a state flow needs a value that can be copied, and compared with ==
MutableStateFlow<Incomparable> state{Incomparable()};
