#include <galpi/flow/flow.hpp>
#include <galpi/job/scope.hpp>

// error: End it with `| flows::collect()`, or use `| flows::launch_in(scope)`
void launch(galpi::Scope& scope, const galpi::Flow<int>& numbers) { scope.launch(numbers); }
