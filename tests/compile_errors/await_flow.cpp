#include <galpi/flow/terminals.hpp>

// error: for a flow, with the parentheses, `co_await (flow | flows::collect(action))`
galpi::Task<> drain(galpi::Flow<int> numbers) { co_await numbers | galpi::flows::collect(); }
